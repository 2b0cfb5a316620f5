"""An automotive radar: from rays to scatterers, resolution cells, detections and objects."""
