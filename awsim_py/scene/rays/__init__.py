"""Ray casting. Rays travel in *packets* of 16 that start and point nearly alike."""
