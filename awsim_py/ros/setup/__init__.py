"""What comes before any node: message packages, DDS, and the logic of the launch files."""
