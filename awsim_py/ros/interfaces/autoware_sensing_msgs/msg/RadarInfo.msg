std_msgs/Header header
RadarFieldInfo[] object_fields_info
RadarFieldInfo[] detection_fields_info
uint32[] available_classes
bool absolute_dynamics
