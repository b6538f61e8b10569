"""Choose the methods to compare, and set their losses side by side with paired intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.baselines import baseline_forecasts, losses_like_consensus
from truthcast.contest.loading import load_panel
from truthcast.contest.own_units import figures_like_consensus, mean_of
from truthcast.contest.question_results import QuestionResults
from truthcast.engine import defaults
from truthcast.engine.settings import Settings
from truthcast.errors import InputError
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import Panel
from truthcast.scoring.intervals import paired_interval
from truthcast.scoring.rules import LossFunction, Rule, as_rule
from truthcast.studies.choices import Entrant, Learners, chosen_learners, several, those_that_can
from truthcast.studies.compare.passes import play_all

if TYPE_CHECKING:
    import polars as pl

    from truthcast.io.layout import Layout


class ComparedMethod(TypedDict):
    """One way to make a consensus. Differences are of mean loss, so below 0 is better, with 95% intervals."""

    learner: str | None
    """As NAME or NAME:RATE. None for the plain mean and the median, which have no weights."""
    pool: str
    default: bool
    truthful: bool | None
    questions: int
    mean_loss: float
    ratio: float | None
    """Its mean loss over the plain mean's."""
    wis: float | None
    """On numbers, the mean weighted interval score in their own units. For points that is the absolute error."""
    vs_mean: float
    vs_mean_low: float | None
    vs_mean_high: float | None
    vs_default: float
    vs_default_low: float | None
    vs_default_high: float | None


@dataclass(frozen=True, repr=False)
class Comparison:
    """How accurate each way of making a consensus would have been on one contest."""

    methods: list[ComparedMethod]
    """Lowest mean loss first."""
    questions: int
    """How many were scored, the same ones for every method."""
    notes: tuple[str, ...]
    rivals: list[ComparedMethod]
    """The ensembles that came with the input, named in `pool`. Each is judged on the questions that it answered."""
    reading: str
    """How the input was read."""

    @cached_property
    def table(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.methods, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast compare --json` prints."""
        return {"questions": self.questions, "methods": self.methods, "rivals": self.rivals, "notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"Comparison({self.questions} questions)\n{self.table}"


def compare(
    forecasts: Any,
    outcomes: Any = None,
    *,
    learners: Learners | None = None,
    pools: str | Sequence[str] = defaults.COMPARED_POOLS,
    rule: str | Rule | LossFunction = defaults.RULE,
    timing: str = "auto",
    drift: float = 0.0,
    seed: int = 0,
    kind: str | Kind | None = None,
    levels: Sequence[float] | None = None,
    layout: "Layout | None" = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Replay a contest with each learner and each pool, beside the default, the plain mean and the median.

    Args:
        learners: Names, with or without a rate ("wsu:0.1,hedge" or a list), or your own `Learner` classes. By
            default, those of a usual few that can take the other settings.
        pools: Each is tried with each learner.
        timing: As in `run`. All methods share one timing, so under "auto" a learner that you name and that
            cannot score over time makes it "final".
        workers: How many local cores to use; by default, all.
        scheduler: The address of a Dask scheduler, to run there instead.

    The other arguments are as in `run`.
    """
    settings, tried = partial(Settings, rule=rule, drift=drift, seed=seed), several("pool", pools)
    default = settings()
    named = [] if learners is None else _paired(chosen_learners(learners), tried, settings)
    load = partial(load_panel, forecasts, outcomes, layout=layout, kind=kind, levels=levels)
    panel, notes = _shared_panel(load, timing, named)
    usual, left_out = _usual(panel, tried, settings) if learners is None else ([], [])
    entries = _distinct([default, *named, *usual])
    results = play_all(panel, entries, workers, scheduler, progress)
    return _compared(panel, entries, results, (*notes, *left_out))


def _paired(choices: list[Entrant], pools: list[str], settings: Callable[..., Settings]) -> list[Settings]:
    return [settings(learner=name, rate=rate, pool=pool) for name, rate in choices for pool in pools]


def _usual(panel: Panel, pools: list[str], settings: Callable[..., Settings]) -> tuple[list[Settings], list[str]]:
    """The default learners that suit the contest as `run` would score it, and a note on each of the rest."""
    groups, notes = those_that_can(
        chosen_learners(defaults.COMPARED_LEARNERS), lambda choice: _suiting(panel, _paired([choice], pools, settings))
    )
    return [entry for group in groups for entry in group], notes


def _suiting(panel: Panel, entries: list[Settings]) -> list[Settings]:
    if panel.history is not None:
        for entry in entries:
            entry.check_over_time()
    return entries


def _distinct(entries: list[Settings]) -> list[Settings]:
    distinct: dict[object, Settings] = {}
    for entry in entries:
        distinct.setdefault((entry.learner_type, entry.named_rate, entry.pool_type), entry)
    return list(distinct.values())


def _shared_panel(load: Callable[..., Panel], timing: str, entries: list[Settings]) -> tuple[Panel, tuple[str, ...]]:
    """The contest under a timing that every entry can use, and the notes on it."""
    panel = load(timing=timing)
    unable = dict.fromkeys(entry.learner_type.name for entry in entries if not entry.learner_type.over_time)
    notes = []
    if panel.history is not None and unable and timing == "auto":
        panel = load(timing="final")
        notes.append(
            f"Every method is scored on final forecasts, as {' and '.join(unable)} cannot score over time. "
            "So the default's row is that of `run --timing final`."
        )
    _suiting(panel, entries)
    return panel, (*panel.notes, *notes)


def _compared(
    panel: Panel, entries: list[Settings], results: list[QuestionResults], notes: tuple[str, ...]
) -> Comparison:
    """The first entry is the default."""
    default, rule = results[0], as_rule(entries[0].rule)
    if not (scored := int(np.count_nonzero(~np.isnan(default.losses)))):
        raise InputError("No question has both a forecast and an outcome, so there is nothing to compare.")
    plain = baseline_forecasts(panel)
    losses = {name: losses_like_consensus(default, rule, forecasts) for name, forecasts in plain.items()}
    row = partial(_row, default, losses["mean"], None if panel.calendar is None else panel.calendar.resolved)
    methods = [
        row(result.consensus, result.losses, entry.pool_type.name, entry, is_default=result is default)
        for entry, result in zip(entries, results, strict=True)
    ]
    methods += [row(plain[name], losses[name], name) for name in plain]
    rivals = [
        row(forecasts, losses_like_consensus(default, rule, forecasts), name)
        for name, forecasts in _rival_forecasts(panel, default)
    ]
    return Comparison(sorted(methods, key=lambda method: method["mean_loss"]), scored, notes, rivals, panel.reading)


def _rival_forecasts(panel: Panel, default: QuestionResults) -> Iterator[tuple[str, Floats]]:
    """Each ensemble that came with the input, laid out like the consensus, on the questions that were scored."""
    if (rivals := panel.rivals) is None:
        return
    from truthcast.report.opponents import forecasts_of

    scored = np.repeat(~np.isnan(default.losses), panel.widths)
    for code, name in enumerate(rivals.forecasters):
        forecasts = np.where(scored, forecasts_of(rivals, code), np.nan)
        if not np.isnan(forecasts).all():
            yield str(name), forecasts


def _label(entry: Settings) -> str:
    return str(Entrant(entry.learner_type, None if entry.rate is None else str(entry.rate)))


def _row(
    default: QuestionResults,
    plain_losses: Floats,
    resolved: Ints | None,
    forecasts: Floats,
    losses: Floats,
    pool: str,
    entry: Settings | None = None,
    is_default: bool = False,
) -> ComparedMethod:
    vs_mean, vs_default = (paired_interval(losses, other, resolved) for other in (plain_losses, default.losses))
    scored = ~np.isnan(losses)
    plain_total = plain_losses[scored].sum()
    return ComparedMethod(
        learner=None if entry is None else _label(entry),
        pool=pool,
        default=is_default,
        truthful=None if entry is None else entry.learner_type.guarantee.truthful,
        questions=int(scored.sum()),
        mean_loss=float(losses[scored].mean()),
        ratio=float(losses[scored].sum() / plain_total) if plain_total else None,
        wis=mean_of(figures_like_consensus(default, forecasts).wis) if default.kinds.has_numbers else None,
        vs_mean=vs_mean.mean,
        vs_mean_low=vs_mean.low,
        vs_mean_high=vs_mean.high,
        vs_default=vs_default.mean,
        vs_default_low=vs_default.low,
        vs_default_high=vs_default.high,
    )
