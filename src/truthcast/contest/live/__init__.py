"""The standings and the prize of a ledger, and whether it was kept honestly."""
