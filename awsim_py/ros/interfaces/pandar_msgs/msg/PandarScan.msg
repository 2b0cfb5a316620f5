std_msgs/Header header
PandarPacket[] packets
