"""The languages that scenarios are written in, each read into a storyboard."""
