"""Readings and snapshots to ROS messages."""
