"""Signals and the road users that obey them."""
