"""Lanelet2 and projector files to a `RoadNetwork`, and the built-in town."""
