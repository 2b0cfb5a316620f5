uint8 ADD = 0
uint8 MODIFY = 1
uint8 DELETE = 2
uint8 DELETE_ALL = 3
uint8 STRAIGHT_LINE = 0
uint8 PREDICTED_PATH = 1

std_msgs/Header header
unique_identifier_msgs/UUID id
SimulatedObjectInitialState initial_state
autoware_perception_msgs/ObjectClassification classification
autoware_perception_msgs/Shape shape
float32 max_velocity
float32 min_velocity
uint8 action
uint8 movement_model
