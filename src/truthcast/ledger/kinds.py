"""A question's kind, its forecasts and its outcome, as a ledger stores them. The kind does the checking."""

import re
from collections.abc import Sequence
from typing import Any

from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.entries import Fields, plain_number
from truthcast.ledger.text import distinct_names
from truthcast.questions.kinds import Choice, Kind, Number, kind_of

USUAL_LEVELS = (0.1, 0.5, 0.9)
"""A low, a best and a high guess."""
_FIELDS = ("options", "ordered", "levels", "low", "high", "log", "date")


def kind_fields(
    *,
    options: Sequence[str] | None = None,
    ordered: bool = False,
    levels: Sequence[float] | None = None,
    low: float | str | None = None,
    high: float | str | None = None,
    log: bool = False,
    date: bool = False,
) -> Fields:
    """What a question's entry says of its kind. A range that is given as dates asks for a date."""
    if ordered and options is None:
        raise InputError("Give the options, from lowest to highest.")
    names = None if options is None else distinct_names("option", options, limits.OPTIONS)
    if levels is None and (low is not None or high is not None):
        levels = USUAL_LEVELS
    date = date or any(isinstance(end, str) and re.match(r"\s*\d{4}-\d\d-\d\d", end) for end in (low, high))
    kind = kind_of(options=names, ordered=ordered, levels=levels, low=low, high=high, log=log, date=date)
    if isinstance(kind, Number) and kind.low is None:
        raise InputError(
            "Give the range in which you expect the outcome, with a low and a high end. It sets how much a miss "
            "counts, so it has to be fixed before anyone forecasts."
        )
    if kind.width > limits.LEVELS:
        raise InputError(f"There are {kind.width:,} levels. Give at most {limits.LEVELS}.")
    fields: Fields = _plain({"options": None} | kind.to_dict())
    kind_in(fields)  # dates are stored to the second, which could leave nothing of a tiny range
    return fields


def kind_in(body: Fields) -> Kind:
    return kind_of(**{name: body[name] for name in _FIELDS if name in body})


def forecast_field(kind: Kind) -> str:
    return "quantiles" if isinstance(kind, Number) else "probability"


def forecast_in(revealed: Fields) -> Any:
    return revealed.get("probability", revealed.get("quantiles"))


def stored_forecast(kind: Kind, given: Any, label: str) -> Any:
    values = kind.read_forecast(given, label)
    if isinstance(kind, Choice):  # as they were given, because making them add up to exactly 1 belongs to scoring
        values = [given[option] for option in kind.options] if isinstance(given, dict) else given
    return _plain(kind.plain_forecast(values))


def stored_outcome(kind: Kind, given: Any, label: str) -> float | str:
    outcome: float | str = _plain(kind.plain_outcome(kind.read_outcome(given, label)))
    return outcome


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return plain_number(value) if isinstance(value, float) else value
