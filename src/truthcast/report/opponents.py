"""The consensus beside what else could have been used: the plain mean, the median, one forecaster, a hub's ensemble."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast.contest.baselines import losses_like_consensus
from truthcast.contest.own_units import NumberFigures, figures_like_consensus, mean_of, usual_claims
from truthcast.contest.result import Result
from truthcast.questions.panel import Label, Panel, offsets
from truthcast.scoring.intervals import paired_interval
from truthcast.scoring.rules import as_rule

COMPARISON = {
    "against": pl.String,
    "questions": pl.Int64,
    **dict.fromkeys(("mean_loss", "consensus_loss", "saved", "saved_low", "saved_high"), pl.Float64),
    "name": pl.String,
}


@dataclass(frozen=True, eq=False)
class Opponent:
    result: Result
    role: str
    forecasts: Floats
    """Laid out like the consensus, with NaN where there is none."""
    name: Label | None = None

    @cached_property
    def losses(self) -> Floats:
        return losses_like_consensus(self.result.asked, as_rule(self.result.settings.rule), self.forecasts)

    @cached_property
    def figures(self) -> NumberFigures:
        return figures_like_consensus(self.result.asked, self.forecasts)


def opponents_of(result: Result) -> list[Opponent]:
    """The plain mean, the median and the best forecaster, then any baseline and rivals. A stream has none."""
    panel, records = result.panel, result.records
    if panel is None or not result.summary["questions"]:
        return []
    best = int(np.lexsort((records.answered, records.scores, records.answered > 0))[-1])
    people = [("best forecaster", panel, best)]
    if (baseline := result.presentation.baseline) is not None:
        people.append(("baseline", panel, list(map(str, panel.forecasters)).index(str(baseline))))
    if panel.rivals is not None:
        people += [("rival", panel.rivals, code) for code in range(len(panel.rivals.forecasters))]
    return [
        Opponent(result, "plain mean", result.baseline_forecasts["mean"]),
        Opponent(result, "median", result.baseline_forecasts["median"]),
        *(Opponent(result, role, forecasts_of(among, code), among.forecasters[code]) for role, among, code in people),
    ]


def forecasts_of(panel: Panel, forecaster: int) -> Floats:
    """One forecaster's last forecasts, laid out like the consensus."""
    seats = panel.starts[:-1] + forecaster if panel.who is None else np.flatnonzero(panel.who == forecaster)
    questions = np.searchsorted(panel.starts, seats, "right") - 1
    widths, columns = panel.widths[questions], offsets(panel.widths)
    cells = first_cells(panel, questions, seats)
    within = np.arange(widths.sum()) - np.repeat(offsets(widths)[:-1], widths)
    forecasts = np.full(columns[-1], np.nan)
    forecasts[np.repeat(columns[questions], widths) + within] = panel.forecasts[np.repeat(cells, widths) + within]
    return forecasts


def first_cells(panel: Panel, questions: Any, seats: Any) -> Any:
    """Where in `panel.forecasts` the forecast at each of these seats starts. `questions` says whose seats they are."""
    return panel.cells[questions] + (seats - panel.starts[questions]) * panel.widths[questions]


def comparison(result: Result, opponents: list[Opponent]) -> pl.DataFrame:
    """On the questions that both answered. `saved` is the opponent's mean loss less the consensus's."""
    calendar, ours, rows = result.panel and result.panel.calendar, result.asked.losses, []
    for opponent in opponents:
        shared = ~np.isnan(opponent.losses + ours)
        saved = paired_interval(opponent.losses, ours, calendar.resolved if calendar else None)
        means = mean_of(opponent.losses[shared]), mean_of(ours[shared])
        name = None if opponent.name is None else str(opponent.name)
        rows.append((opponent.role, int(shared.sum()), *means, *saved, name))
    return pl.DataFrame(rows, COMPARISON, orient="row").fill_nan(None)


def in_own_units(consensus: Opponent, opponents: list[Opponent]) -> pl.DataFrame:
    """Each one's usual figures on the resolved numbers, with the consensus's WIS on the same questions."""
    rows: list[dict[str, Any]] = []
    ours, claims = consensus.figures.wis, usual_claims(consensus.result.asked)
    for opponent in (consensus, *opponents):
        figures = opponent.figures
        if (shared := ~np.isnan(figures.wis + ours)).any():
            rows.append({
                "forecast": opponent.role,
                "name": None if opponent.name is None else str(opponent.name),
                "questions": int(shared.sum()),
                "wis": mean_of(figures.wis[shared]),
                "consensus_wis": mean_of(ours[shared]),
                "absolute_error": mean_of(figures.absolute_error[shared]),
                **{f"within_{100 * claim:g}": mean_of(figures.within[claim][shared]) for claim in claims},
            })  # fmt: skip
    return pl.DataFrame(rows, infer_schema_length=None)


def coverage(opponents: list[Opponent]) -> pl.DataFrame:
    """For each central interval: the share of outcomes that it `claimed` to hold, and the share that it `held`."""
    rows = [
        (opponent.role, None if opponent.name is None else str(opponent.name), claim, cases, mean_of(inside))
        for opponent in opponents
        for claim, inside in sorted(opponent.figures.within.items())
        if (cases := int(np.count_nonzero(~np.isnan(inside))))
    ]
    schema = {"forecast": pl.String, "name": pl.String, "claimed": pl.Float64, "cases": pl.Int64, "held": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")
