"""Draws a plan of streets as a Lanelet2 map. The built-in town is made this way."""
