"""Everything that touches ROS. Call `bootstrap.prepare` before importing the rest."""
