"""What a run or a stream returns. Tables are built when first read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.baselines import baseline_losses
from truthcast.engine.mechanism import Settings
from truthcast.engine.records import ANSWERED, REGRET
from truthcast.engine.replay import Replay
from truthcast.errors import InputError
from truthcast.questions.panel import ANNULLED, UNRESOLVED, Panel, offsets
from truthcast.scoring.rules import as_rule

if TYPE_CHECKING:
    import polars as pl

Consensus = float | dict[str, float] | None


class Summary(TypedDict):
    questions: int
    """Those that resolved and had a consensus, which `mean_loss` is taken over."""
    forecasters: int
    mean_loss: float | None
    regret: float | None
    """The largest, over forecasters, of the consensus's total loss less theirs on the questions they answered."""
    open: int
    annulled: int


class Asked(NamedTuple):
    """The questions, laid out as in a `Panel`, with each one's consensus and its loss (NaN for none)."""

    names: Sequence[str] | range
    widths: Ints
    options: Mapping[int, tuple[str, ...]]
    outcomes: Ints
    consensus: Floats
    losses: Floats
    titles: Sequence[str | None] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    forecasters: Sequence[str] | Sequence[int]
    weights: Floats
    """Each forecaster's share, summing to 1, in the order of `forecasters`: column order for an array."""
    totals: Floats
    asked: Asked
    settings: Settings
    over_time: bool
    notes: tuple[str, ...]
    """What was left out and why, and what limits the guarantees."""
    panel: Panel | None = None
    """The input. A stream does not keep it."""
    metaculus: bool = False
    """Whether the leaderboard also has Metaculus's baseline and peer scores."""

    @cached_property
    def summary(self) -> Summary:
        losses = self.asked.losses[~np.isnan(self.asked.losses)]
        regrets = self.totals[REGRET][self.totals[ANSWERED] > 0]
        return Summary(
            questions=len(losses),
            forecasters=len(self.weights),
            mean_loss=float(losses.mean()) if len(losses) else None,
            regret=float(regrets.max()) if len(losses) else None,
            open=int(np.count_nonzero(self.asked.outcomes == UNRESOLVED)),
            annulled=int(np.count_nonzero(self.asked.outcomes == ANNULLED)),
        )

    @cached_property
    def leaderboard(self) -> "pl.DataFrame":
        """Rank, weight, questions answered, mean loss, and skill with its 95% interval."""
        from truthcast.contest.leaderboard import leaderboard, with_metaculus_scores

        board = leaderboard(self.forecasters, self.weights, self.totals, self.over_time)
        return with_metaculus_scores(board, self._input("Metaculus scores")) if self.metaculus else board

    @cached_property
    def consensus(self) -> dict[Any, Consensus]:
        """For each question: the chance of YES, {option: chance}, or None where nobody forecast."""
        asked, chances = self.asked, self.asked.consensus.tolist()
        columns = offsets(asked.widths).tolist()
        return {
            name: as_consensus(chances[columns[number] : columns[number + 1]], asked.options.get(number))
            for number, name in enumerate(asked.names)
        }

    @cached_property
    def questions(self) -> "pl.DataFrame":
        """Each question's consensus, outcome, loss and status (resolved, open or annulled)."""
        import polars as pl

        from truthcast.contest.leaderboard import name_column

        asked = self.asked
        outcomes = pl.Series(asked.outcomes).scatter(np.flatnonzero(asked.outcomes < 0), None)
        consensus = pl.Series(asked.consensus, nan_to_null=True)
        if asked.options:
            labelled = [
                asked.options[number][outcome] if outcome is not None and number in asked.options else outcome
                for number, outcome in enumerate(outcomes)
            ]
            outcomes = pl.Series(labelled, dtype=pl.Object)
            consensus = pl.Series(list(self.consensus.values()), dtype=pl.Object)
        status = pl.Series(["resolved", "open", "annulled"]).gather(np.maximum(-asked.outcomes, 0))
        columns = {"question": name_column(asked.names), "consensus": consensus, "outcome": outcomes}
        columns |= {"loss": pl.Series(asked.losses, nan_to_null=True), "status": status}
        if self.metaculus and self.panel and self.panel.history:
            from truthcast.scoring.metaculus import recency_medians

            columns["recency_median"] = pl.Series(recency_medians(self.panel, self.panel.history), nan_to_null=True)
        if asked.titles is not None:
            columns["title"] = pl.Series(asked.titles, dtype=pl.String)
        return pl.DataFrame(columns)

    @cached_property
    def baseline_losses(self) -> dict[str, Floats]:
        """Each question's loss under the plain "mean" and the "median". Reads the input again."""
        return baseline_losses(self._input("baselines"), as_rule(self.settings.rule))

    @cached_property
    def baselines(self) -> dict[str, float | None]:
        """The mean loss of the plain "mean" and of the "median", to set beside `summary["mean_loss"]`."""
        scored = self.summary["questions"]
        return {name: float(np.nanmean(losses)) if scored else None for name, losses in self.baseline_losses.items()}

    def weight_history(self, points: int = 200, columns: Sequence[int] | None = None) -> tuple[Ints, Floats]:
        """Replay the contest: the questions resolved so far at up to `points` moments, and the shares then.

        `columns` keeps only the forecasters at those positions.
        """
        replay = Replay(self._input("weight history"), self.settings)
        kept = slice(None) if columns is None else list(columns)
        moments = [(0, replay.weights()[kept])]
        moments += [(replay.schedule.resolving.starts[done], replay.weights()[kept]) for done in replay.play(points)]
        return np.array([resolved for resolved, _ in moments]), np.array([shares for _, shares in moments])

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast run --json` prints."""
        baselines = self.baselines if self.panel else {}
        return {
            "summary": {**self.summary, **{f"plain_{name}_loss": loss for name, loss in baselines.items()}},
            "leaderboard": self.leaderboard.to_dicts(),
            "questions": self.questions.to_dicts(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Result({self.summary})\n{self.leaderboard}"

    def _repr_html_(self) -> str:
        from truthcast.contest.notebook import result_html

        return result_html(self.summary, self.leaderboard, self.notes)

    def _input(self, wanted: str) -> Panel:
        if self.panel is None:
            raise InputError(f"A stream forgets the forecasts on resolved questions. For the {wanted}, use run().")
        return self.panel


def as_consensus(chances: list[float], options: tuple[str, ...] | None) -> Consensus:
    if chances[0] != chances[0]:
        return None
    return chances[0] if options is None else dict(zip(options, chances, strict=True))
