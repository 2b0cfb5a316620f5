"""The 3D world that the sensors see: its meshes, ray casting and rendering."""
