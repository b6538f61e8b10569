"""The default settings, where the command line can read them without importing NumPy."""

LEARNER = "wsu"
RULE = "brier"
POOL = "calibrated"
PRIZE = "compound"

COMPARED_LEARNERS = ("wsu", "wsu:auto", "wsu:paper", "mlpol", "hedge")
COMPARED_POOLS = ("calibrated", "linear")
