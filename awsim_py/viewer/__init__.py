"""The cockpit: the simulation in a browser. It needs the `viewer` extra."""
