"""What is worked out from the map once: the lane graph, conflict zones and footpaths."""
