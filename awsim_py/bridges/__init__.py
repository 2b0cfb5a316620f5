"""Ways to control a run that are not ROS."""
