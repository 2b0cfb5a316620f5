"""One module per sensor: its settings, its reading and its model."""
