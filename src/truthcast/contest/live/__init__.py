"""What a ledger owes, and whether it was kept honestly. It stands above the prizes, which can read a ledger."""
