"""`truthcast.inspect`: how an input is read, in full."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from truthcast.errors import InputError
from truthcast.io.describing import count_kinds
from truthcast.io.layout import Layout
from truthcast.io.reading import Reader
from truthcast.ledger.marker import is_ledger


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
    return Inspection(reader.layout, columns, panel.reading, count_kinds(panel), forecasters, rivals, panel.notes)
