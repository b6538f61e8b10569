"""A contest as it happens, one event at a time."""
