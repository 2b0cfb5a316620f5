"""A ROS 2 driving and sensor simulator that builds its world from a Lanelet2 map."""

# Only the standard library is imported here: `ros2 launch` imports this package with the system's
# Python, which lacks the simulator's dependencies.
from awsim_py.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError", "__version__"]
