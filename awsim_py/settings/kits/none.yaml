# No frames and no sensors, for settings that list all of their own, as a recording's do.
frames: {}
sensors: {}
