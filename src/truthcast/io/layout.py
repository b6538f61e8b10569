"""How to read a contest's tables: what the user says, what is inferred, and the file that keeps both."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from truthcast._runtime.output import write_files
from truthcast.errors import InputError, check_range, choose

FORMAT, VERSION = "truthcast-layout", 1
OF_FORECASTS = ("question", "forecaster", "probability", "value", "quantile", "option", "time")
CLOSES = ("scheduled_close_at", "deadline", "closed_at")
DATES = ("opened_at", *CLOSES, "resolved_at")
TEXTS = ("title", "group", "series", "decision", "chance", "low", "high", "order", "options", "kind", "axis")
OF_QUESTIONS = ("outcome", *DATES, "weight", "published", *TEXTS)
ROLES = (*OF_FORECASTS, *OF_QUESTIONS, "forecasts", "info", "unused")
"""A wide sheet's columns of `forecasts` are named for what its shape says. `info` is kept for splitting scores."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read tables. Whatever is given here is final, and the rest is inferred. Most files need none of it.

    Parameters
    ----------
    layout
        A layout that `truthcast inspect --save` wrote. Other options override it.
    question_column
        The column that names the question. Repeat it if several do so together.
    forecaster_column
        The column that names the forecaster.
    probability_column
        The column that holds the probability.
    value_column
        The column that holds the forecast of a number or a date.
    quantile_column
        The column that holds the level of that value.
    option_column
        The column that names the option of a multiple-choice question.
    time_column
        The column that says when the forecast was made.
    outcome_column
        The column that says what happened.
    opened_column
        The column that says when the question opened.
    scheduled_column
        The column that says when the question was scheduled to close.
    closed_column
        The column that says when the question closed, or its deadline.
    resolved_column
        The column that says when the outcome became known.
    role
        Any column's role, as HEADER=ROLE, such as Points=weight. May be repeated.
    outcomes_role
        The same for a separate table of outcomes.
    shape
        One row per forecast (long), or what the columns of forecasts are named for.
    kind
        What the forecasts are, where the headers do not say.
    ignore
        A column or a forecaster to leave out. May be repeated.
    keep
        A forecaster or question of a wide sheet that is real, though it looks like a calculation. May be repeated.
    rival
        A forecaster, such as an ensemble, to show beside the consensus and not rank. May be repeated.
    missing
        A mark that means "no value", besides blanks, NA and the like. May be repeated.
    scale
        Whether probabilities without a percent sign run from 0 to 1 or from 0 to 100.
    chance_of
        Whether the probabilities are of yes or of no.
    decimal_mark
        Which mark is the decimal one in amounts such as 1,250 and 1.250.
    date_order
        The order of day, month and year in dates such as 03/04/2026.
    utc_offset
        The hours ahead of UTC of times that have no zone, or an unknown one.
    deadline_day
        Whether a deadline that is only a date falls at that day's start or end.
    spelling
        Whether names that differ only in case or spacing are different (exact) or the same (loose).
    option_order
        Whether options that nothing puts in order keep that of the rows (given) or go by name.
    sheet
        The sheet of a workbook, or the file of a folder or archive, that holds the forecasts.
    outcomes_sheet
        The sheet or file that holds the outcomes.
    """

    layout: Path | None = None
    question_column: Sequence[str] = ()
    forecaster_column: str | None = None
    probability_column: str | None = None
    value_column: str | None = None
    quantile_column: str | None = None
    option_column: str | None = None
    time_column: str | None = None
    outcome_column: str | None = None
    opened_column: str | None = None
    scheduled_column: str | None = None
    closed_column: str | None = None
    resolved_column: str | None = None
    role: Sequence[str] = ()
    outcomes_role: Sequence[str] = ()
    shape: Literal["long", "forecasters", "questions", "options", "quantiles"] | None = None
    kind: Literal["probability", "ordered", "cdf", "number", "date"] | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    rival: Sequence[str] = ()
    missing: Sequence[str] = ()
    scale: Literal["fraction", "percent"] | None = None
    chance_of: Literal["yes", "no"] | None = None
    decimal_mark: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    utc_offset: float | None = None
    deadline_day: Literal["start", "end"] | None = None
    spelling: Literal["exact", "loose"] | None = None
    option_order: Literal["given", "name"] | None = None
    sheet: str | None = None
    outcomes_sheet: str | None = None

    def __post_init__(self) -> None:
        saved = _read(Path(self.layout)) if self.layout else {}
        for field in fields(self):
            value, earlier = None if field.name == "layout" else getattr(self, field.name), saved.get(field.name)
            if field.default == ():
                value = _texts(earlier) + _texts(value)
            elif value is None:
                value = earlier
            choices = [word for part in get_args(field.type) if get_origin(part) is Literal for word in get_args(part)]
            if value is not None and choices:
                choose(field.name.replace("_", " "), str(value), dict.fromkeys(choices))
            is_text = value is not None and field.type == str | None
            object.__setattr__(self, field.name, str(value) if is_text else value)
        if self.utc_offset is not None:
            check_range("offset from UTC", self.utc_offset, -24, 24)
        for role in {role for outcomes in (False, True) for own in self.roles(outcomes).values() for role in own}:
            choose("role", role, dict.fromkeys(ROLES))

    def columns(self, role: str) -> tuple[str, ...]:
        """The headers that an option such as `resolved_column` gives for a role such as `resolved_at`."""
        return _texts(getattr(self, _field(role), None))

    def roles(self, outcomes: bool = False) -> dict[str, list[str]]:
        """By header, from `role` or `outcomes_role`. One column may have several, joined by +."""
        pairs = (text.rpartition("=") for text in (self.outcomes_role if outcomes else self.role))
        return {header: roles.split("+") for header, _, roles in pairs}

    def to_dict(self) -> dict[str, Any]:
        document = {"format": FORMAT, "version": VERSION} | {f.name: getattr(self, f.name) for f in fields(self)}
        for name in ("role", "outcomes_role"):
            document[name] = {header: "+".join(own) for header, own in self.roles(name != "role").items()}
        return {name: value for name, value in document.items() if value not in (None, (), {})}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that can be edited, and passed back as `--layout` or to `Layout.load`."""
        write_files({Path(path): (json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n").encode()})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Layout":
        return cls(layout=Path(path))


def flag(role: str, header: str = "HEADER", *, outcomes: bool = False) -> str:
    """The option that gives a column this role.

    >>> flag("resolved_at", "When"), flag("weight", "Points")
    ("--resolved-column 'When'", "--role 'Points=weight'")
    """
    role = "closed_at" if role == "deadline" and "clos" not in header.lower() else role
    if hasattr(Layout, _field(role)):
        return f"--{_field(role).replace('_', '-')} {header!r}"
    return f"--{'outcomes-' * outcomes}role {f'{header}={role}'!r}"


def roles_of_forecasts(kind: str | None) -> list[str]:
    """What one column of forecasts holds. With no kind for the whole table, each question's own kind says which."""
    return ["value"] if kind in ("number", "date") else ["probability"] if kind else ["probability", "value"]


def _field(role: str) -> str:
    return f"{role.partition('_')[0]}_column"


def _texts(given: Any) -> tuple[str, ...]:
    """A lone string is one value, not its letters."""
    if isinstance(given, Mapping):
        return tuple(f"{header}={role}" for header, role in given.items())
    return () if given is None else (str(given),) if isinstance(given, str | int | float) else tuple(map(str, given))


def _read(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"The layout {path} cannot be read: {error}.") from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a layout. Write one with truthcast inspect --save.")
    if (version := document.pop("version", None)) != VERSION:
        raise InputError(f"{path} is a layout of version {version}, and this release reads {VERSION}. Upgrade.")
    for name in document:
        choose(f"setting in {path}", name, dict.fromkeys(field.name for field in fields(Layout)[1:]))
    return document
