"""Small contests in which one forecaster, "the liar", chooses one report and is otherwise honest."""
