uint8 ADD = 0
uint8 MODIFY = 1
uint8 DELETE = 2
uint8 DELETEALL = 3
uint8 PREDICT = 4

std_msgs/Header header
unique_identifier_msgs/UUID id
DummyObjectInitialState initial_state
autoware_perception_msgs/ObjectClassification classification
autoware_perception_msgs/Shape shape
float32 max_velocity
float32 min_velocity
int32 action
