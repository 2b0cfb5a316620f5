std_msgs/Header header
RadarObject[] objects
