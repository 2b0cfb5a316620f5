"""A scanning LiDAR: its pattern, its rays, their echoes, and the points that they become."""
