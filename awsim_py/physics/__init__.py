"""Contacts and loose rigid bodies. Positions are float64 metres from the world's origin."""
