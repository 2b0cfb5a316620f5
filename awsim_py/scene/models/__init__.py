"""The generated shapes of vehicles, people and loose bodies."""
