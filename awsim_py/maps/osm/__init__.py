"""Plain OpenStreetMap data to Lanelet2, with the lanes that SUMO's netconvert works out."""
