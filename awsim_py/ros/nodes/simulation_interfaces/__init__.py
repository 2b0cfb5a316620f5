"""The services and the action of ROS 2's standard `simulation_interfaces`, as requests."""
