"""What `prize` returns. Tables are built when first read."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from truthcast._runtime.arrays import Ints
from truthcast._runtime.output import to_json, write_files
from truthcast.errors import InputError
from truthcast.prizes.base import Payout, PrizeMethod, PrizeNote
from truthcast.prizes.draws import VERSION, Draw, Urn
from truthcast.prizes.methods import Terms
from truthcast.prizes.money import from_cents
from truthcast.prizes.scores import PEER, Scores
from truthcast.questions.panel import place_among
from truthcast.scoring.exact import POINTS

if TYPE_CHECKING:
    import polars as pl

FORMAT = {"format": "truthcast-prize", "version": 2}
RECORD = "prize.json"


@dataclass(frozen=True, eq=False, repr=False)
class Prize:
    """Who is paid what, and why. The lists are in the order of `forecasters`."""

    terms: Terms
    division: PrizeMethod
    purse_cents: int
    floor_cents: int
    shares: list[float]
    tickets: list[int] | None
    cents: list[int] | None
    """None for a lottery that has not been drawn."""
    urn: Urn | None
    draws: tuple[Draw, ...]
    """Every draw that was made. The last one awards the purse."""
    remarks: tuple[PrizeNote, ...]
    as_of: str | None

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know about this result, and what to do about it."""
        return tuple(" ".join(remark).rstrip() for remark in self.remarks)

    @property
    def findings(self) -> tuple[str, ...]:
        """`notes` without their advice on files and options, for showing on a page."""
        return tuple(remark.finding for remark in self.remarks)

    @property
    def scores(self) -> Scores:
        return self.division.scores

    @cached_property
    def forecasters(self) -> list[Any]:
        return [self.scores.panel.forecasters[code] for code in self.scores.order]

    @cached_property
    def amounts(self) -> dict[Any, Decimal]:
        """What each forecaster is paid. Empty for a lottery that has not been drawn."""
        return dict(zip(self.forecasters, map(from_cents, self.cents), strict=True)) if self.cents else {}

    @property
    def winner(self) -> Any:
        """Who was drawn, or None."""
        return self.forecasters[self._place(self.draws[-1].winner)] if self.draws else None

    @cached_property
    def payouts(self) -> "pl.DataFrame":
        """Each forecaster's amount, chance (in a lottery), expected share and score, the best paid first."""
        import polars as pl

        return pl.DataFrame(self._rows).cast({"amount": pl.Decimal(18, 2), "cents": pl.Int64, "chance": pl.Float64})

    @cached_property
    def breakdown(self) -> "pl.DataFrame":
        """A row for each forecaster and counted question that they answered. Their `score`s sum to their score.

        Under compound, `opening` is what answering added to their opening share and `amount` is what they won or
        lost, so that the two columns add up to their payout.
        Under wager, `amount` is what the question adds to an equal part of the purse, before rounding. Under elf,
        `chance` is what it adds to an equal chance; under i-elf, it is the chance in that question's lottery.
        """
        rows = self.division.breakdown_rows()
        return self._breakdown(rows[np.argsort(self.scores.who[rows], kind="stable")])

    def breakdown_of(self, forecaster: str | int) -> "pl.DataFrame":
        """One forecaster's rows of `breakdown`."""
        rows = self.division.breakdown_rows()
        return self._breakdown(rows[self.scores.who[rows] == self._place(forecaster)]).drop("forecaster")

    def explanation(self, forecaster: str | int) -> str:
        """How the rows of one forecaster's breakdown lead to their payout."""
        place = self._place(forecaster)
        paid = f"{from_cents(self.cents[place]):,}" if self.cents else "nothing yet"
        return self.division.explanation(Payout(place, self.shares[place], paid), self.purse_cents / 100, self.draws)

    def write(self, folder: str | Path) -> None:
        """Write payouts.csv, breakdown.csv and prize.json, which holds the terms, the payouts and every draw.

        Files of those names are replaced only if they come from an earlier prize.
        """
        from truthcast.io.spreadsheet import to_csv

        files = {
            "payouts.csv": to_csv(self.payouts),
            "breakdown.csv": to_csv(self.breakdown),
            RECORD: f"{to_json(self.to_dict(breakdown=False))}\n".encode(),
        }
        targets = {Path(folder) / name: content for name, content in files.items()}
        _check_replaceable(targets, Path(folder) / RECORD)
        write_files(targets)

    def to_dict(self, *, breakdown: bool = True) -> dict[str, Any]:
        """The document that `truthcast prize --json` prints."""
        payouts = [row | {"amount": None if row["cents"] is None else row["cents"] / 100} for row in self._rows]
        if breakdown:
            parts = self.breakdown.rows_by_key("forecaster", named=True)
            payouts = [row | {"breakdown": parts.get(row["forecaster"], [])} for row in payouts]
        draws = [draw._asdict() | {"tickets": str(draw.tickets), "ticket": str(draw.ticket)} for draw in self.draws]
        return {**FORMAT, **self.summary, "payouts": payouts, "draws": draws, "notes": list(self.notes)}

    @property
    def summary(self) -> dict[str, Any]:
        terms, urn = self.terms, self.urn
        return {
            "method": terms.method.name,
            "description": terms.method.description,
            "purse": self.purse_cents / 100,
            "rule": PEER if terms.rule is None else terms.rule.name,
            "rate": self.division.rate,
            "drift": terms.drift,
            "floor": self.floor_cents / 100 or None,
            "timing": "final" if self.scores.panel.history is None else "average",
            "as_of": self.as_of,
            "questions": int(np.count_nonzero(self.scores.scored)),
            "forecasters": len(self.shares),
            "guarantee": self._guarantee,
            "procedure": urn and VERSION,
            "seed": urn and urn.seed,
            "public_value": urn and urn.public_value,
            "winner": self.winner,
        }

    def __repr__(self) -> str:
        return f"Prize({self.terms.method.name}, {from_cents(self.purse_cents)})\n{self.payouts}"

    def _breakdown(self, places: Ints) -> "pl.DataFrame":
        import polars as pl

        scores, panel = self.scores, self.scores.panel
        asked = panel.starts.searchsorted(places, "right") - 1
        columns = {
            "forecaster": pl.Series(self.forecasters).gather(scores.who[places]),
            "question": pl.Series(list(panel.questions)).gather(asked),
            "weight": np.where(scores.scored, panel.multipliers, 0.0)[asked],
            "coverage": scores.earned.coverage[places],
            "loss": pl.Series(
                np.where(scores.scored[asked], scores.earned.loss[places] / POINTS, np.nan), nan_to_null=True
            ),
            "score": scores.points[places] / self.scores.points_per_score,
        }
        if panel.history is None:
            del columns["coverage"]
        effects = self.division.breakdown_columns(self.purse_cents / 100)
        return pl.DataFrame(columns | {name: values[places] for name, values in effects.items()})

    def _place(self, forecaster: str | int) -> int:
        return place_among(self.scores.names, forecaster)

    @property
    def _guarantee(self) -> str:
        promise = self.terms.guarantee
        if self.scores.panel.history is not None or self.terms.method.any_score:
            return promise
        return f"Provided that no question's close depended on its outcome, {promise[0].lower()}{promise[1:]}"

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        count, totals, lottery = len(self.shares), self.scores.totals, self.terms.method.lottery
        columns: dict[str, list[Any]] = {
            "forecaster": self.forecasters,
            "amount": list(self.amounts.values()) or [None] * count,
            "cents": self.cents or [None] * count,
            "chance": self.shares if lottery else [None] * count,
            "share": self.shares,
            "score": [total / self.scores.points_per_score for total in totals],
            "answered": self.scores.answered.tolist(),
        }
        columns |= self.division.payout_columns(self.purse_cents / 100, self.draws)
        order = sorted(range(count), key=lambda at: (-(columns["cents"][at] or 0), -self.shares[at], -totals[at]))
        return [{name: values[at] for name, values in columns.items()} for at in order]


def _check_replaceable(targets: Iterable[Path], record: Path) -> None:
    try:
        taken = [target for target in targets if target.exists()]
        any_version = to_json({"format": FORMAT["format"]})[:-1]
        ours = record in taken and any_version.encode() in record.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot write in {record.parent}: {error.strerror}. Choose another folder.") from error
    if taken and not ours:
        raise InputError(f"{taken[0]} is not from an earlier prize. Move it, or choose another folder.")
