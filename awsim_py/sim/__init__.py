"""The tick, the state that it advances, and its modes."""
