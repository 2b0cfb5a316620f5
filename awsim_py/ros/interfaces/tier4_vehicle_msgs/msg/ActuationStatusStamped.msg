std_msgs/Header header
ActuationStatus status
