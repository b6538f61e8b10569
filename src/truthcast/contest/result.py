"""What a run or a stream returns. Tables are built when first read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest import own_units
from truthcast.contest.baselines import baseline_forecasts, losses_by_seat, losses_like_consensus
from truthcast.contest.question_results import QuestionResults
from truthcast.engine.records import Records
from truthcast.engine.replay import Replay
from truthcast.engine.settings import Settings
from truthcast.errors import InputError
from truthcast.questions.panel import ANNULLED, UNRESOLVED, Label, Panel, place_among
from truthcast.scoring.rules import as_rule

if TYPE_CHECKING:
    import polars as pl

    from truthcast.contest.journal import JournalTables


class Summary(TypedDict):
    questions: int
    """Those that resolved and had a consensus, which `mean_loss` is taken over."""
    forecasters: int
    mean_loss: float | None
    regret: float | None
    """The largest, over forecasters, of the consensus's total loss less theirs on the questions they answered."""
    open: int
    annulled: int


class Presentation(NamedTuple):
    """Choices that change what is shown, and no score, weight or consensus. `run` describes them."""

    rank_by: str = "score"
    by: str | Sequence[str] | None = None
    baseline: Label | None = None
    metaculus: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A contest's `leaderboard`, each question's `consensus`, and a `summary` of how good that was."""

    forecasters: Sequence[Label]
    weights: Floats
    """Each forecaster's share, summing to 1, in the order of `forecasters`: column order for an array."""
    records: Records
    asked: QuestionResults
    settings: Settings
    over_time: bool
    notes: tuple[str, ...]
    """What was left out and why, and what limits the guarantees."""
    panel: Panel | None = None
    """The input. A stream does not keep it."""
    resolved_early: int = 0
    """How many questions have resolved whose scheduled close is still to come."""
    presentation: Presentation = field(default_factory=Presentation)
    has_scores: bool = True

    @cached_property
    def summary(self) -> Summary:
        losses = self.asked.losses[~np.isnan(self.asked.losses)]
        regrets = self.records.regrets[self.records.answered > 0]
        return Summary(
            questions=len(losses),
            forecasters=len(self.weights),
            mean_loss=float(losses.mean()) if len(losses) else None,
            regret=float(regrets.max()) if len(losses) and len(regrets) else None,
            open=int(np.count_nonzero(self.asked.outcomes == UNRESOLVED)),
            annulled=int(np.count_nonzero(self.asked.outcomes == ANNULLED)),
        )

    @cached_property
    def leaderboard(self) -> "pl.DataFrame":
        """Rank, score, weight, questions answered, mean loss, and skill with its 95% interval."""
        from truthcast.contest.leaderboard import leaderboard

        shown = self.presentation
        more: dict[str, Floats] = {}
        baseline = None if shown.baseline is None else place_among(self.forecasters, shown.baseline)
        if self.panel is not None and self._figures is not None:
            more |= own_units.leaderboard_columns(self.panel, self._figures, baseline)
        if baseline is not None:
            more["vs_baseline"] = self.journal_tables.against(baseline)
        if shown.metaculus:
            from truthcast.scoring.metaculus import metaculus_scores

            more |= metaculus_scores(self._input("Metaculus scores"))
        standings = self.forecasters, self.weights, self.records, self.over_time
        return leaderboard(*standings, shown.rank_by, has_scores=self.has_scores, more=more)

    @cached_property
    def consensus(self) -> dict[Any, Any]:
        """For each question: the chance of YES, {option: chance}, {level: value}, one value, or None."""
        labels = (self.panel and self.panel.index) or self.asked.names
        return dict(zip(labels, self.asked.plain_consensus(), strict=True))

    @cached_property
    def questions(self) -> "pl.DataFrame":
        """Each question's consensus, outcome, loss and status (resolved, open or annulled)."""
        import polars as pl

        asked, more = self.asked, {}
        if asked.kinds.has_numbers:
            more["wis"] = own_units.figures_like_consensus(asked, asked.consensus).wis
        if self.presentation.metaculus and self.panel and self.panel.history:
            from truthcast.scoring.metaculus import recency_medians

            more["recency_median"] = recency_medians(self.panel, self.panel.history)
        return asked.table().with_columns(pl.Series(name, values, nan_to_null=True) for name, values in more.items())

    @cached_property
    def journal(self) -> "pl.DataFrame":
        """Each scored question's effect on each forecaster, in order of settlement. Replays the contest.

        A forecaster's `advantage` column adds up to their score. `weight_change` is a share of their weight.
        """
        return self.journal_tables.table()

    def explain(self, forecaster: Label) -> "pl.DataFrame":
        """One forecaster's rows of the journal, in words, with their score after each question."""
        return self.journal_tables.explain(place_among(self.forecasters, forecaster))

    def by(self, columns: str | Sequence[str]) -> "pl.DataFrame":
        """Scores split by "kind", by other columns of the questions, or by one of the forecasters, such as team."""
        from truthcast.contest.journal import by_forecasters, named_columns

        panel = self._input("split")
        names = named_columns(columns, list(dict.fromkeys(["kind", *panel.columns, *panel.forecaster_columns])))
        if teams := [name for name in names if name in panel.forecaster_columns]:
            if len(names) > 1:
                raise InputError(f"{teams[0]!r} describes forecasters, so split by it alone.")
            return by_forecasters(self.leaderboard, teams[0], panel.forecaster_columns[teams[0]])
        facts = {name: panel.columns[name] if name in panel.columns else panel.kinds.names() for name in names}
        return self.journal_tables.by_questions(facts, self._figures and self._figures.wis)

    @cached_property
    def baseline_forecasts(self) -> dict[str, Floats]:
        """The plain "mean" and the "median", laid out like `asked.consensus`. Reads the input again."""
        return baseline_forecasts(self._input("baselines"))

    @cached_property
    def baseline_losses(self) -> dict[str, Floats]:
        """Each question's loss under the plain "mean" and the "median"."""
        rule = as_rule(self.settings.rule)
        return {name: losses_like_consensus(self.asked, rule, plain) for name, plain in self.baseline_forecasts.items()}

    @cached_property
    def baselines(self) -> dict[str, float | None]:
        """The mean loss of the plain "mean" and of the "median", to set beside `summary["mean_loss"]`."""
        return {name: own_units.mean_of(losses) for name, losses in self.baseline_losses.items()}

    @cached_property
    def numbers(self) -> dict[str, dict[str, Any]]:
        """How the "consensus", the plain "mean" and the "median" did on numbers, in the questions' own units."""
        if not self.asked.kinds.numeric[self.asked.outcomes >= 0].any():
            return {}
        forecasts = {"consensus": self.asked.consensus, **(self.baseline_forecasts if self.panel else {})}
        figures = {name: own_units.figures_like_consensus(self.asked, values) for name, values in forecasts.items()}
        return {name: own_units.means_of(each) for name, each in figures.items()}

    @cached_property
    def rivals(self) -> list[dict[str, Any]]:
        """Each ensemble that came with the input, beside the consensus on the questions that both answered."""
        if self.panel is None or (rivals := self.panel.rivals) is None:
            return []
        asked, laid_out = self.asked, (rivals.starts, rivals.cells, rivals.forecasts)
        pairs = {"mean_loss": (losses_by_seat(asked, as_rule(self.settings.rule), *laid_out), asked.losses)}
        if asked.kinds.has_numbers:
            ours = own_units.figures_like_consensus(asked, asked.consensus).wis
            pairs["wis"] = own_units.number_figures(asked, *laid_out, claims=[]).wis, ours
        questions, rows = np.repeat(np.arange(len(asked.names)), rivals.sizes), []
        for code, name in enumerate(rivals.forecasters):
            seats = np.flatnonzero((rivals.codes() == code) & ~np.isnan(asked.losses[questions]))
            row: dict[str, Any] = {"rival": name, "questions": len(seats)}
            for figure, (theirs, ours) in pairs.items():
                row[figure] = own_units.mean_of(theirs[seats])
                row[f"consensus_{figure}"] = own_units.mean_of(ours[questions[seats]])
            rows.append(row)
        return rows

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
        baselines, by = self.baselines if self.panel else {}, self.presentation.by
        where_present = {"numbers": self.numbers, "rivals": self.rivals, "by": by and self.by(by).to_dicts()}
        return {
            "summary": {**self.summary, **{f"plain_{name}_loss": loss for name, loss in baselines.items()}},
            "leaderboard": self.leaderboard.to_dicts(),
            "questions": self.questions.to_dicts(),
            **{name: part for name, part in where_present.items() if part},
            "resolved_early": self.resolved_early,
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Result({self.summary})\n{self.leaderboard}"

    def _repr_html_(self) -> str:
        from truthcast.contest.notebook import result_html

        return result_html(self.summary, self.leaderboard, self.notes)

    @cached_property
    def journal_tables(self) -> "JournalTables":
        from truthcast.contest.journal import JournalTables

        replay = Replay(self._input("journal"), self.settings, journal=True).finish()
        settled = replay.schedule.resolving.questions.astype(np.int64)
        return JournalTables(replay.panel, self.asked, replay.journal, settled)

    @cached_property
    def _figures(self) -> own_units.NumberFigures | None:
        """For each forecast, if the input is at hand and has numbers."""
        panel, asked = self.panel, self.asked
        if panel is None or not asked.kinds.has_numbers:
            return None
        return own_units.number_figures(
            asked, panel.starts, panel.cells, panel.forecasts, own_units.usual_claims(asked)
        )

    def _input(self, wanted: str) -> Panel:
        if self.panel is None:
            raise InputError(f"A stream forgets the forecasts on resolved questions. For the {wanted}, use run().")
        return self.panel
