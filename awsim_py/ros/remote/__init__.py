"""Sensors in other processes than the environment's."""
