"""What every other layer shares. It needs neither numba nor ROS."""
