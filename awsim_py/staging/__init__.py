"""Steering a run: the orders that change it, the actors that they place, and scenarios."""
