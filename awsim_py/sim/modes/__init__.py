"""Where the ego drives, and who else is there: a road map with its traffic, or open terrain."""
