# AWSIM Labs' Lexus, as Autoware's awsim_labs_sensor_kit describes it: the awsim kit with two more
# LiDARs, and clouds in each LiDAR's _base_link frame.
extends: awsim

frames:
  velodyne_top: {z: 0.06611}
  velodyne_left_base_link:
    {parent: sensor_kit_base_link, y: 0.59, z: -0.30555, roll_rad: -0.02, pitch_rad: 0.71, yaw_rad: 1.575}
  velodyne_right_base_link:
    {parent: sensor_kit_base_link, y: -0.59, z: -0.30555, roll_rad: -0.02, pitch_rad: 0.71, yaw_rad: -1.575}

sensors:
  vehicle_status: {actuation_status: true}
  lidar_top: {frame_id: velodyne_top_base_link}
  lidar_left:
    kind: lidar
    frame_id: velodyne_left_base_link
    topic: /sensing/lidar/left/pointcloud_raw_ex
    pcl24_topic: /sensing/lidar/left/pointcloud_raw
  lidar_right:
    kind: lidar
    frame_id: velodyne_right_base_link
    topic: /sensing/lidar/right/pointcloud_raw_ex
    pcl24_topic: /sensing/lidar/right/pointcloud_raw
