"""The ego: its commands, its motion and its autopilot."""
