"""Everything that changes a tournament. The API and the pages both come through here."""

from truthcast.server.actions.asking import (
    add_decision,
    add_question,
    add_questions,
    check_questions,
    delete_question,
    edit_question,
)
from truthcast.server.actions.forecasting import Saved, SentForecast, submit, submit_each
from truthcast.server.actions.people import exclude, issue_tokens, name_of, readmit, rename, revoke
from truthcast.server.actions.settling import annul, close, correct, decide, resolve, resolve_many
from truthcast.server.actions.tournaments import create_tournament, finalise, publish

__all__ = [
    "Saved", "SentForecast", "add_decision", "add_question", "add_questions", "annul", "check_questions", "close",
    "correct", "create_tournament", "decide", "delete_question", "edit_question", "exclude", "finalise",
    "issue_tokens", "name_of", "publish", "readmit", "rename", "resolve", "resolve_many", "revoke", "submit",
    "submit_each",
]  # fmt: skip
