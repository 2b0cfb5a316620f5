"""Many runs of scenarios: their variants, the workers that run them, metrics and reports."""
