# A small outdoor robot that turns on the spot: a 2D scanner, an IMU with magnetometer, and an RGB-D
# camera.
ego:
  cmd_vel_topic: /cmd_vel
  vehicle:
    wheel_base: 0.5
    wheel_tread: 0.55
    wheel_radius: 0.16
    front_overhang: 0.2
    rear_overhang: 0.2
    left_overhang: 0.06
    right_overhang: 0.06
    vehicle_height: 0.6
    mass_kg: 45
    max_steer_angle_rad: 1.1
    max_acceleration: 3
    steer_dead_time_s: 0
    steer_time_constant_s: 0.05
    acceleration_dead_time_s: 0
    turns_on_the_spot: true

frames:
  laser: {x: 0.55, z: 0.45}
  imu_link: {x: 0.25, z: 0.3}
  camera_link: {x: 0.6, z: 0.55}
  camera_optical_link:
    {parent: camera_link, roll_rad: -1.5707963267948966, yaw_rad: -1.5707963267948966}

sensors:
  laser_scan: {kind: laser_scan, frame_id: laser}
  imu:
    kind: imu
    frame_id: imu_link
    output_hz: 100
    topic: /imu/data
    orientation: true
    magnetometer: true
    magnetometer_topic: /imu/mag
  camera:
    kind: camera
    frame_id: camera_optical_link
    namespace: /camera
    width: 640
    height: 480
    horizontal_fov_deg: 70
    outputs: [rgb, depth]
  pose: {kind: pose}
  vehicle_status: {kind: vehicle_status}
