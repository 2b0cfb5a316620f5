"""A drive into a rosbag2, with its settings and summary."""
