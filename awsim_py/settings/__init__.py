"""The root settings, the sensor kits, and how files and options combine."""
