"""Questions about the methods themselves: `check`, `simulate`, `plan`, `compare` and `reproduce`."""
