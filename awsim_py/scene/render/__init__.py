"""Cameras without a GPU: a tiled rasteriser that shades each pixel once, 16 pixels at a time.

Its frames are optical ones: x right, y down, z forward. A pixel's *direction* is (x, y, 1), and its
*nearness* is 1 / z.
"""
