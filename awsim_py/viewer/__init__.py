"""The cockpit: the simulation in a browser, through viser. It is an optional extra."""
