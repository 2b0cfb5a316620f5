"""One module per node, and the environment's services and rviz2 tools."""
