"""How vehicles appear and drive. `driving.py` has the decision that each one takes."""
