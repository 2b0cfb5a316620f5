"""What the entities of a scenario file do: its positions, actions and conditions, in motion."""
