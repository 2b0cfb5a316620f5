# AWSIM v2's Lexus, as Autoware's awsim_sensor_kit describes it. Each sensor's topics and rate are
# its kind's defaults.
frames:
  sensor_kit_base_link:
    {parent: base_link, x: 0.9, z: 2.0, roll_rad: -0.001, pitch_rad: 0.015, yaw_rad: -0.0364}
  velodyne_top_base_link: {parent: sensor_kit_base_link, yaw_rad: 1.575}
  velodyne_top: {parent: velodyne_top_base_link, z: 0.0377}
  tamagawa/imu_link:
    {parent: sensor_kit_base_link, roll_rad: 3.141592653589793, yaw_rad: 3.141592653589793}
  gnss_link: {parent: sensor_kit_base_link, x: -0.1, z: -0.2}
  traffic_light_left_camera/camera_link: {parent: sensor_kit_base_link, x: 0.05, y: 0.0175, z: -0.1}
  traffic_light_left_camera/camera_optical_link:
    parent: traffic_light_left_camera/camera_link
    roll_rad: -1.5707963267948966
    yaw_rad: -1.5707963267948966

sensors:
  lidar_top: {kind: lidar, frame_id: velodyne_top, pcl24_topic: /sensing/lidar/top/pointcloud_raw}
  imu: {kind: imu, frame_id: tamagawa/imu_link}
  gnss: {kind: gnss, frame_id: gnss_link}
  camera: {kind: camera, frame_id: traffic_light_left_camera/camera_optical_link}
  pose: {kind: pose}
  vehicle_status: {kind: vehicle_status}
