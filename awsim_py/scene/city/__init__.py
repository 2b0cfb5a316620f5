"""The generated city. All of it is float64 in the map frame."""
