# A sensor's settings are its node's ROS parameters, and the node has the sensor's name. Use this
# file with one sensor's executable or with the whole simulator:
#
#   imu_node --ros-args --params-file config/sensors.param.yaml
#   awsim_py run --ros-args --params-file config/sensors.param.yaml

lidar_top:
  ros__parameters:
    output_hz: 5              # 5 and 5.0 are the same
    range_noise_m: 0.03

imu:
  ros__parameters:
    output_hz: 50
    gravity: false            # AWSIM's output: zero at rest

gnss:
  ros__parameters:
    output_hz: 5
    output: pose              # or fix, or both

camera:
  ros__parameters:
    width: 640
    height: 360
    horizontal_fov_deg: 60

pose:
  ros__parameters:
    output_hz: 20

vehicle_status:
  ros__parameters:
    output_hz: 50
