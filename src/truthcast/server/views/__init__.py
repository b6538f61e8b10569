"""Everything that is read, as JSON documents. The API and the pages both come through here, and so does sealing."""

from truthcast.server.views.asked import (
    decision_price,
    decisions,
    last_forecasts,
    missing,
    questions,
    worth_if_closed_now,
)
from truthcast.server.views.entries import changes, export, history, own_receipts
from truthcast.server.views.overview import forecasters, tournament, tournaments
from truthcast.server.views.prizes import prize, prize_now, range_notes
from truthcast.server.views.results import (
    RESULT_FILES,
    computed,
    forecaster_record,
    leaderboard,
    record,
    result,
    results_file,
)

__all__ = [
    "RESULT_FILES", "changes", "computed", "decision_price", "decisions", "export", "forecaster_record",
    "forecasters", "history",
    "last_forecasts", "leaderboard", "missing", "own_receipts", "prize", "prize_now", "questions", "range_notes",
    "record", "result",
    "results_file", "tournament", "tournaments", "worth_if_closed_now",
]  # fmt: skip
