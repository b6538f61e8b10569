"""Back-test learners and pools on one contest, with paired intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.sweep import sweep
from truthcast.contest.baselines import baseline_losses
from truthcast.contest.loading import load_panel
from truthcast.engine import defaults
from truthcast.engine.mechanism import Settings
from truthcast.engine.replay import STEPS_PER_QUESTION, Replay
from truthcast.errors import InputError
from truthcast.questions.panel import Panel
from truthcast.scoring.intervals import paired_interval
from truthcast.scoring.rules import LossFunction, Rule, as_rule
from truthcast.studies.choices import Entrant, Learners, chosen_learners, several, those_that_can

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
    mean_loss: float
    ratio: float | None
    """Its mean loss over the plain mean's."""
    vs_mean: float
    vs_mean_low: float | None
    vs_mean_high: float | None
    vs_default: float
    vs_default_low: float | None
    vs_default_high: float | None


@dataclass(frozen=True, repr=False)
class Comparison:
    methods: list[ComparedMethod]
    """Lowest mean loss first."""
    questions: int
    """How many were scored, the same ones for every method."""
    notes: tuple[str, ...]

    @cached_property
    def table(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.methods, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast compare --json` prints."""
        return {"questions": self.questions, "methods": self.methods, "notes": list(self.notes)}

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
    panel, notes = _shared_panel(partial(load_panel, forecasts, outcomes, layout=layout), timing, named)
    usual, left_out = _usual(panel, tried, settings) if learners is None else ([], [])
    entries = _distinct([default, *named, *usual])
    plain = baseline_losses(panel, as_rule(rule))
    scored = _scored_in_order(panel, plain["mean"])
    # Each kind of learner is compiled anew with each pool, so the work of one kind must pay for that.
    kinds = {(entry.learner_type, entry.pool_type) for entry in entries}
    steps = (len(panel.forecasts) + STEPS_PER_QUESTION * len(panel.questions)) * len(entries) // len(kinds)
    losses = sweep(
        partial(_losses, panel), entries, steps=steps, threads=True, workers=workers, scheduler=scheduler,
        progress=progress,
    )  # fmt: skip
    row = partial(_method, plain=plain["mean"][scored], default=losses[0][scored])
    methods = [
        row(_label(entry), entry.pool_type.name, entry is entries[0], entry.learner_type.truthful, own[scored])
        for entry, own in zip(entries, losses, strict=True)
    ]
    methods += [row(None, name, False, None, own[scored]) for name, own in plain.items()]
    return Comparison(sorted(methods, key=lambda method: method["mean_loss"]), len(scored), (*notes, *left_out))


def _paired(choices: list[Entrant], pools: list[str], settings: Callable[..., Settings]) -> list[Settings]:
    return [
        settings(learner=name, rate=None if (name, rate) == (defaults.LEARNER, defaults.RATE) else rate, pool=pool)
        for name, rate in choices
        for pool in pools
    ]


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
        distinct.setdefault((entry.learner_type, entry.rate, entry.pool_type), entry)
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


def _scored_in_order(panel: Panel, losses: Floats) -> Ints:
    scored = np.flatnonzero(~np.isnan(losses))
    if not len(scored):
        raise InputError("No question has both a forecast and an outcome, so there is nothing to compare.")
    if panel.calendar is None:
        return scored
    return scored[np.argsort(panel.calendar.resolved[scored], kind="stable")]


def _losses(panel: Panel, settings: Settings) -> Floats:
    return Replay(panel, settings).finish().table.losses


def _label(entry: Settings) -> str:
    return str(Entrant(entry.learner_type, None if entry.rate is None else str(entry.rate)))


def _method(
    learner: str | None, pool: str, is_default: bool, truthful: bool | None, losses: Floats, *, plain: Floats,
    default: Floats,
) -> ComparedMethod:  # fmt: skip
    vs_mean, vs_default = paired_interval(losses, plain), paired_interval(losses, default)
    return ComparedMethod(
        learner=learner,
        pool=pool,
        default=is_default,
        truthful=truthful,
        mean_loss=float(losses.mean()),
        ratio=float(losses.sum() / plain.sum()) if plain.any() else None,
        vs_mean=vs_mean[0],
        vs_mean_low=vs_mean[1],
        vs_mean_high=vs_mean[2],
        vs_default=vs_default[0],
        vs_default_low=vs_default[1],
        vs_default_high=vs_default[2],
    )
