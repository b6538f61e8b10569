"""What users call: `run`, `prize`, `Tournament` and `verify`, and their results."""
