<?xml version="1.0"?>
<package format="3">
  <name>awsim_py</name>
  <version>0.1.0</version>
  <description>A ROS 2 driving and sensor simulator that builds its world from a road map.</description>
  <!-- The format demands an address. This one is reserved for examples and reaches nobody. -->
  <maintainer email="maintainers@example.org">awsim_py maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- Message packages that are missing are generated on first use. So those that rosdep does not
       know (tier4_simulation_msgs, tier4_vehicle_msgs, autoware_simulation_msgs, pandar_msgs) are
       not listed. -->
  <exec_depend>autoware_control_msgs</exec_depend>
  <exec_depend>autoware_perception_msgs</exec_depend>
  <exec_depend>autoware_sensing_msgs</exec_depend>
  <exec_depend>autoware_vehicle_msgs</exec_depend>
  <exec_depend>radar_msgs</exec_depend>
  <exec_depend>simulation_interfaces</exec_depend>
  <exec_depend>velodyne_msgs</exec_depend>
  <exec_depend>ament_cmake</exec_depend>
  <exec_depend>rosidl_default_generators</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
