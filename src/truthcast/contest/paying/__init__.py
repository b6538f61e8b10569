"""`prize` and `bet`: from a user's input to amounts of money."""
