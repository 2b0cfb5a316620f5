"""Reads and writes Lanelet2 maps, in Autoware's dialect."""
