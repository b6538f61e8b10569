"""`truthcast.inspect`: how an input is read, in full."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from truthcast.errors import InputError
from truthcast.io.describing import count_kinds
from truthcast.io.layout import Layout
from truthcast.io.reading import Reader
from truthcast.io.values.cells import is_time
from truthcast.io.values.table import Table
from truthcast.io.values.times import COUNTED_BEFORE
from truthcast.ledger.marker import is_ledger
from truthcast.questions.panel import NEVER


@dataclass(frozen=True)
class Inspection:
    """How an input is read.

    Attributes
    ----------
    layout
        Everything that was given or inferred. Save it with `layout.save(path)`, or pass it to any function.
    columns
        For each column of each table: its `table`, `column` and `role`, and a few `examples` of its cells.
    reading
        The line or two that every command prints.
    kinds
        How many questions there are of each kind.
    forecasters
        Everyone who counts, with the number of questions that they answered.
    rivals
        Those who are shown beside the consensus and not ranked.
    absent
        Those in the forecasts of whom nothing counts, for a reason that the notes give.
    dates
        The earliest and the latest time in each column of dates, as they were read, in UTC.
    notes
        What is left out, and why.
    problem
        Why the cells cannot be read by this layout, or None. With a problem, only `layout` and `columns` are filled.
    """

    layout: Layout
    columns: list[dict[str, Any]]
    reading: str = ""
    kinds: dict[str, int] = field(default_factory=dict)
    forecasters: dict[str | int, int] = field(default_factory=dict)
    rivals: list[str | int] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    dates: dict[str, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problem: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """As `truthcast inspect --json` prints it."""
        return {"format": "truthcast-inspection", "version": 1, **vars(self), "layout": self.layout.to_dict()}


def inspect(forecasts: Any, outcomes: Any = None, *, timing: str = "auto", layout: Layout | None = None) -> Inspection:
    """Show how files or frames are read, without scoring anything. The arguments are those of `run`.

    Columns whose roles are ambiguous raise `InputError`. Bad cells do not: they are the result's `problem`.

    >>> import polars as pl
    >>> found = inspect(pl.DataFrame({"Event": ["rain"], "User": ["ada"], "Chance": [70], "Result": ["yes"]}))
    >>> [column["role"] for column in found.columns], found.layout.scale
    (['question', 'forecaster', 'probability', 'outcome'], 'percent')
    """
    if is_ledger(forecasts, outcomes):
        raise InputError("A ledger has no layout to infer. Check it with truthcast verify, or score it with run.")
    reader = Reader(forecasts, outcomes, layout or Layout())
    try:
        panel, problem = reader.read(timing), None
    except InputError as error:
        panel, problem = None, str(error)
    columns = []
    for place, sheet in enumerate(reader.sheets):
        roles = reader.layout.roles(outcomes=place == 1)
        for index, name in enumerate(sheet.names):
            examples = sheet.sample(index).unique(maintain_order=True).head(3).to_list()
            role = "+".join(roles.get(name, ["unused"]))
            columns.append({"table": sheet.public_name, "column": name, "role": role, "examples": examples})
    if panel is None:
        # A layout vouches for the forecasters that it lists, and these have not been cleared of being helpers.
        cleared = [role for role in reader.layout.role if role in reader.given.role or not role.endswith("=forecasts")]
        return Inspection(replace(reader.layout, role=cleared), columns, problem=problem)
    answered = np.bincount(panel.codes(), minlength=len(panel.forecasters)).tolist()
    forecasters = dict(zip(panel.forecasters, answered, strict=True))
    rivals = list(panel.rivals.forecasters) if panel.rivals else []
    tables = reader.tables()
    absent = sorted({*tables[0].spelled("forecaster").used()} - {"", *map(str, [*forecasters, *rivals])})
    dates = _spans(tables[0]) | _spans(tables[1])
    kinds = count_kinds(panel)
    return Inspection(reader.layout, columns, panel.reading, kinds, forecasters, rivals, absent, dates, panel.notes)


def _spans(table: Table) -> dict[str, list[str]]:
    """Whatever the format, a date that was misread shows here. Rounds are not dates."""
    roles, spans = list(filter(is_time, table.columns)), {}
    for role, times in zip(roles, table.times(*roles), strict=True):
        if len(known := times[(times >= COUNTED_BEFORE) & (times != NEVER)]):
            ends = np.array([known.min(), known.max()], "datetime64[us]")
            spans[table.header(role)] = [f"{end}Z" for end in np.datetime_as_string(ends, "s")]
    return spans
