"""Each question's consensus, outcome and loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.questions.kinds import Kinds, Number
from truthcast.questions.panel import Label, happened_of, offsets

if TYPE_CHECKING:
    import polars as pl

STATUSES = ("resolved", "open", "annulled")


@dataclass(frozen=True, eq=False)
class QuestionResults:
    """Columns that a `Panel` also has mean the same here."""

    names: Sequence[Label]
    kinds: Kinds
    outcomes: Ints
    observed: Floats | None
    consensus: Floats
    """Question q has `consensus[columns[q]:columns[q + 1]]`, laid out like one forecast; NaN where there is none."""
    losses: Floats
    """The consensus's, or NaN."""
    ranges: np.ndarray
    """If any question is a number, a RANGE record for every question."""
    titles: Sequence[str | None] | None = None

    @cached_property
    def columns(self) -> Ints:
        return offsets(self.kinds.widths)

    @cached_property
    def happened(self) -> Floats:
        return happened_of(self.kinds, self.outcomes, self.observed)

    def plain_consensus(self) -> list[Any]:
        """Each question's, in the form of a forecast, or None."""
        values, columns = self.consensus.tolist(), self.columns.tolist()
        return [
            kind.plain_forecast(values[first:last]) if values[first] == values[first] else None
            for kind, first, last in zip(self.kinds, columns, columns[1:], strict=False)
        ]

    def table(self) -> "pl.DataFrame":
        import polars as pl

        from truthcast.contest.columns import name_column

        kinds = self.kinds
        consensus, outcome = pl.Series(self.consensus, nan_to_null=True), pl.Series(self.happened, nan_to_null=True)
        if kinds.yes_no.all():
            outcome = outcome.cast(pl.Int64)
        elif not all(type(kind) is Number and kind.is_point for kind in kinds.distinct):
            plain = [
                None if known is None else kind.plain_outcome(known) for kind, known in zip(kinds, outcome, strict=True)
            ]
            consensus, outcome = pl.Series(self.plain_consensus(), dtype=pl.Object), pl.Series(plain, dtype=pl.Object)
        columns = {"question": name_column(self.names), "consensus": consensus, "outcome": outcome}
        columns["loss"] = pl.Series(self.losses, nan_to_null=True)
        columns["status"] = pl.Series(STATUSES).gather(np.maximum(-self.outcomes, 0))
        if self.titles is not None:
            columns["title"] = pl.Series(self.titles, dtype=pl.String)
        return pl.DataFrame(columns)
