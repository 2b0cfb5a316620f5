"""A recording in a dataset's format."""
