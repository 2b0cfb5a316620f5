"""How well a detector that was trained on photographs recognises our pictures."""
