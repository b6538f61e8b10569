"""Metaculus: its export, and the one long table that its analysts use."""
