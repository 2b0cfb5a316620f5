"""OpenSCENARIO 1.0 to 1.3, and TIER IV's dialect of it, from a tree of nodes to a `Script`."""
