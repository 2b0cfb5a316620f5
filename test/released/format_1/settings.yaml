map: null
kit: awsim
seed: 2
duration: 0.3
noise: true
autoware: false
clock:
  fixed_timestep: 0.01
  gate: exact
  time_scale: 1.0
  start: 0
  lockstep_period_s: null
  lockstep_timeout_s: 10.0
world:
  seed: 0
  source: generated
  buildings: true
  trees: true
  furniture: true
  roads: true
  pointcloud: null
  meshes: {}
  models: {}
terrain:
  size_m: 200.0
  hills: true
  height_m: 20.0
  samples: 256
  octaves: 4
  persistence: 0.5
  obstacles:
  - 10
  - 50
  static_obstacles: true
  dynamic_obstacles: true
  dynamic_share: 0.5
  top_speed: 3.0
  margin_m: 5.0
  friction: 0.6
  restitution: 0.1
physics:
  road_friction: 0.9
  slippery_zones: {}
  bodies: {}
weather:
  fog_visibility_m: null
  rain_mm_h: 0.0
  snow_mm_h: 0.0
time_of_day: 10.5
traffic:
  npcs: 12
  pedestrians: 2
  mix: null
  driving_side: null
  lane_changes: true
  priorities: []
  signals:
    walk_s: 15.0
    walk_flashing_s: 5.0
    walk_end_s: 1.0
    amber_s: 5.0
    arrow_s: 8.0
    all_red_s: 3.0
    v2i_range_m: 150.0
    sequences: []
    forced: {}
  routes: []
  scripted_pedestrians: []
ego:
  start: null
  at_dead_end: restart
  vehicle:
    wheel_base: 2.79
    wheel_tread: 1.64
    wheel_radius: 0.383
    vehicle_height: 2.5
    front_overhang: 1.0
    rear_overhang: 1.1
    left_overhang: 0.128
    right_overhang: 0.128
    max_steer_angle_rad: 0.7
    max_steer_rate_rad_s: 5.0
    steer_dead_time_s: 0.24
    steer_time_constant_s: 0.27
    acceleration_dead_time_s: 0.1
    acceleration_time_constant_s: 0.1
    max_acceleration: 7.0
    mass_kg: null
    turns_on_the_spot: false
  vehicle_info: null
  driver: null
  cmd_vel_topic: null
  command_timeout_s: null
scenario: null
viewer:
  host: 127.0.0.1
  port: 8080
frames:
  sensor_kit_base_link:
    parent: base_link
    x: 0.9
    y: 0.0
    z: 2.0
    roll_rad: -0.001
    pitch_rad: 0.015
    yaw_rad: -0.0364
  velodyne_top_base_link:
    parent: sensor_kit_base_link
    x: 0.0
    y: 0.0
    z: 0.0
    roll_rad: 0.0
    pitch_rad: 0.0
    yaw_rad: 1.575
  velodyne_top:
    parent: velodyne_top_base_link
    x: 0.0
    y: 0.0
    z: 0.0377
    roll_rad: 0.0
    pitch_rad: 0.0
    yaw_rad: 0.0
  tamagawa/imu_link:
    parent: sensor_kit_base_link
    x: 0.0
    y: 0.0
    z: 0.0
    roll_rad: 3.141592653589793
    pitch_rad: 0.0
    yaw_rad: 3.141592653589793
  gnss_link:
    parent: sensor_kit_base_link
    x: -0.1
    y: 0.0
    z: -0.2
    roll_rad: 0.0
    pitch_rad: 0.0
    yaw_rad: 0.0
  traffic_light_left_camera/camera_link:
    parent: sensor_kit_base_link
    x: 0.05
    y: 0.0175
    z: -0.1
    roll_rad: 0.0
    pitch_rad: 0.0
    yaw_rad: 0.0
  traffic_light_left_camera/camera_optical_link:
    parent: traffic_light_left_camera/camera_link
    x: 0.0
    y: 0.0
    z: 0.0
    roll_rad: -1.5707963267948966
    pitch_rad: 0.0
    yaw_rad: -1.5707963267948966
sensors:
  lidar_top:
    kind: lidar
    enabled: true
    output_hz: 10.0
    frame_id: velodyne_top
    model: null
    calibration: null
    pattern:
      channels: 4
      elevations_deg:
      - -15.0
      - 15.0
      azimuths_deg:
      - -180.0
      - 180.0
      step_deg: 4.0
    min_range_m: null
    max_range_m: null
    topic: /sensing/lidar/top/pointcloud_raw_ex
    layout: xyzircaedt
    pcl24_topic: /sensing/lidar/top/pointcloud_raw
    labelled_topic: null
    labels: true
    distortion: true
    range_noise_m: 0.02
    angle_noise_rad: 0.001
    angle_noise_on: ray
    dropout: true
    returns: strongest
    beam_divergence_deg: null
    blockages: {}
    ego_body: blocks
    tracer: auto
  imu:
    kind: imu
    enabled: true
    output_hz: 30.0
    frame_id: tamagawa/imu_link
    topic: /sensing/imu/tamagawa/imu_raw
    accelerometer: true
    gyroscope: true
    orientation: false
    magnetometer: false
    magnetometer_topic: /sensing/imu/mag
    gravity: true
    calibration: null
    accelerometer_noise_density: null
    gyroscope_noise_density: null
    accelerometer_random_walk: null
    gyroscope_random_walk: null
    accelerometer_turn_on_bias: 0.005
    gyroscope_turn_on_bias: 0.0001
    accelerometer_range: 160.0
    gyroscope_range: 35.0
    orientation_noise_rad: 0.002
    magnetic_field_t:
    - -4e-06
    - 3e-05
    - -3.5e-05
    magnetometer_noise_t: 2e-07
  gnss:
    kind: gnss
    enabled: true
    output_hz: 1.0
    frame_id: gnss_link
    output: null
    namespace: /sensing/gnss
    grade: rtk
    horizontal_noise_m: null
    vertical_noise_m: null
    wander_share: 0.5
    wander_time_s: 30.0
    latency_s: 0.0
    sky_blockage: false
    origin: null
    geoid_height_m: null
  camera:
    kind: camera
    enabled: true
    output_hz: 10.0
    frame_id: traffic_light_left_camera/camera_optical_link
    namespace: /sensing/camera/traffic_light
    outputs:
    - rgb
    - semantic
    - instance
    width: 64
    height: 36
    horizontal_fov_deg: 90.0
    distortion:
    - 0.0
    - 0.0
    - 0.0
    - 0.0
    - 0.0
    calibration: null
    stereo_left_frame: null
    samples: 1
    pixel_noise: 0.0
    jpeg_quality: null
    shows_ego: false
    labels: true
  pose:
    kind: pose
    enabled: true
    output_hz: 100.0
    frame_id: base_link
    topic: /awsim/ground_truth/vehicle/pose
  vehicle_status:
    kind: vehicle_status
    enabled: true
    output_hz: 30.0
    frame_id: base_link
    namespace: /vehicle/status
    actuation_status: false
