"""OpenDRIVE files to a road model, and that to Lanelet2 elements."""
