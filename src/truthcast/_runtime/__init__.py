"""Plumbing that knows nothing of forecasting: compiling, cores, sorting and writing files."""
