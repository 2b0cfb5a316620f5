# For datasets: a 128-beam LiDAR, a stereo pair with every output, a fast IMU and GNSS. All are level.
frames:
  sensor_kit_base_link: {x: 0.9, z: 2.0}
  velodyne_top: {parent: sensor_kit_base_link}
  imu_link: {parent: sensor_kit_base_link, z: -0.2}
  gnss_link: {parent: sensor_kit_base_link, x: -0.4, z: -0.2}
  camera_left/camera_optical_link: &left
    parent: sensor_kit_base_link
    x: 0.1
    y: 0.15
    z: -0.1
    roll_rad: -1.5707963267948966
    yaw_rad: -1.5707963267948966
  camera_right/camera_optical_link: {<<: *left, y: -0.15}

sensors:
  lidar_top:
    kind: lidar
    frame_id: velodyne_top
    model: VelodyneVLS128
    labelled_topic: /sensing/lidar/top/pointcloud_labelled
  camera_left: &camera
    kind: camera
    frame_id: camera_left/camera_optical_link
    namespace: /sensing/camera/left
    width: 1280
    height: 720
    outputs: [rgb, depth, semantic, instance]
  camera_right:
    <<: *camera
    frame_id: camera_right/camera_optical_link
    namespace: /sensing/camera/right
    stereo_left_frame: camera_left/camera_optical_link
  imu:
    {kind: imu, frame_id: imu_link, topic: /sensing/imu/imu_raw, output_hz: 100, magnetometer: true}
  gnss: {kind: gnss, frame_id: gnss_link}
  pose: {kind: pose}
  vehicle_status: {kind: vehicle_status}
