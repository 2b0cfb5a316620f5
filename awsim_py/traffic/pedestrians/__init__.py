"""How pedestrians appear and walk."""
