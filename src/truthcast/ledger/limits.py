"""The sizes past which an entry is refused."""

NAME = 80
TITLE = 300
DETAILS = 5_000
OPTIONS = 100
LEVELS = 100
ACTIONS = 20
REASON = 500
"""That a forecaster seals with a forecast."""
FORECASTERS = 10_000
QUESTIONS = 100_000
REVISIONS = 10_000
"""By one forecaster on one question."""
LINE_BYTES = 2**24
