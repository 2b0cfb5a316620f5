"""Draws the generated textures, as float32 (height, width, 4): red, green, blue and night glow."""
