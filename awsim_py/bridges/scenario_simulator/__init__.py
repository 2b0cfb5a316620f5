"""Stands in for the sensor simulator of TIER IV's scenario_simulator_v2."""
