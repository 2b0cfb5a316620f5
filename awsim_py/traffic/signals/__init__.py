"""Traffic lights: each junction's plan, and the controller that steps through it."""
