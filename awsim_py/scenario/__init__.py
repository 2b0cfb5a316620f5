"""Steering a run: the requests that change it, the actors that they place, and scenarios."""
