"""Readers of the user's meshes, textures and point cloud files."""
