"""For each kind of entry, a function of the state, the time and the fields: it refuses, or returns the body."""
