# The Renault Zoe that recorded nuScenes, with the rates of its paper and the calibration of the car
# n015 in the dataset's calibrated_sensor table. Both have base_link under the rear axle's middle.
ego:
  vehicle:
    wheel_base: 2.588
    wheel_tread: 1.511
    wheel_radius: 0.305
    front_overhang: 0.839
    rear_overhang: 0.657
    left_overhang: 0.11
    right_overhang: 0.11
    vehicle_height: 1.92

frames:
  lidar_top:
    {x: 0.943713, z: 1.84023, roll_rad: -0.024232, pitch_rad: 0.0059, yaw_rad: -1.568763}
  camera_front/camera_optical_link:
    {x: 1.700791, y: 0.015946, z: 1.510958, roll_rad: -1.576438, pitch_rad: -0.000805, yaw_rad: -1.565112}
  camera_front_right/camera_optical_link:
    {x: 1.550848, y: -0.493405, z: 1.495748, roll_rad: -1.584445, pitch_rad: 0.009056, yaw_rad: -2.555239}
  camera_back_right/camera_optical_link:
    {x: 1.014878, y: -0.480568, z: 1.562395, roll_rad: -1.587064, pitch_rad: 0.010805, yaw_rad: 2.778577}
  camera_back/camera_optical_link:
    {x: 0.028326, y: 0.003451, z: 1.579103, roll_rad: -1.554052, pitch_rad: 0.004, yaw_rad: 1.568375}
  camera_back_left/camera_optical_link:
    {x: 1.035691, y: 0.484795, z: 1.59097, roll_rad: -1.586807, pitch_rad: -0.003756, yaw_rad: 0.324636}
  camera_front_left/camera_optical_link:
    {x: 1.523878, y: 0.494631, z: 1.509328, roll_rad: -1.568349, pitch_rad: 0.002119, yaw_rad: -0.608056}
  radar_front: {x: 3.412, z: 0.5, yaw_rad: 0.003491}
  radar_front_left: {x: 2.422, y: 0.8, z: 0.78, yaw_rad: 1.542173}
  radar_front_right: {x: 2.422, y: -0.8, z: 0.77, yaw_rad: -1.587901}
  radar_back_left: {x: -0.562, y: 0.628, z: 0.53, yaw_rad: 3.044029}
  radar_back_right: {x: -0.562, y: -0.618, z: 0.53, yaw_rad: -3.073699}

sensors:
  lidar_top:
    kind: lidar
    frame_id: lidar_top
    model: VelodyneHDL32E
    output_hz: 20
    # It fires as often as at 10 Hz, so a turn has half as many columns.
    pattern: {channels: 32, elevations_deg: [-30.67, 10.67], step_deg: 0.3318}
  camera_front: &camera
    kind: camera
    frame_id: camera_front/camera_optical_link
    namespace: /sensing/camera/front
    output_hz: 12
    width: 1600
    height: 900
    horizontal_fov_deg: 64.56148
    principal_point: [0.510479, 0.546675]
  camera_front_right:
    <<: *camera
    frame_id: camera_front_right/camera_optical_link
    namespace: /sensing/camera/front_right
    horizontal_fov_deg: 64.78975
    principal_point: [0.505293, 0.550927]
  camera_back_right:
    <<: *camera
    frame_id: camera_back_right/camera_optical_link
    namespace: /sensing/camera/back_right
    horizontal_fov_deg: 64.84463
    principal_point: [0.504846, 0.55744]
  camera_back:
    <<: *camera
    frame_id: camera_back/camera_optical_link
    namespace: /sensing/camera/back
    horizontal_fov_deg: 89.34339
    principal_point: [0.518575, 0.535865]
  camera_back_left:
    <<: *camera
    frame_id: camera_back_left/camera_optical_link
    namespace: /sensing/camera/back_left
    horizontal_fov_deg: 64.95896
    principal_point: [0.495383, 0.548084]
  camera_front_left:
    <<: *camera
    frame_id: camera_front_left/camera_optical_link
    namespace: /sensing/camera/front_left
    horizontal_fov_deg: 64.30984
    principal_point: [0.516947, 0.533613]
  radar_front: &radar
    kind: radar
    frame_id: radar_front
    output_hz: 13
    azimuth_fov_deg: 120
    max_detections: 125
  radar_front_left: {<<: *radar, frame_id: radar_front_left}
  radar_front_right: {<<: *radar, frame_id: radar_front_right}
  radar_back_left: {<<: *radar, frame_id: radar_back_left}
  radar_back_right: {<<: *radar, frame_id: radar_back_right}
  imu: {kind: imu, topic: /sensing/imu/imu_raw, output_hz: 100, orientation: true}
  gnss: {kind: gnss}
  pose: {kind: pose, output_hz: 50}
  vehicle_status: {kind: vehicle_status, output_hz: 100, actuation_status: true}
