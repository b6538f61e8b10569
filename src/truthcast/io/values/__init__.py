"""A sheet's cells by role, read as names, numbers and times."""
