"""Many recordings made into one dataset, whatever its format."""
