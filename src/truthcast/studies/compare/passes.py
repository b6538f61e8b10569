"""Play one contest under many settings, in as few passes as possible and compiling only what repays it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import STEPS_PER_SECOND, compiling, is_kernel_type, kernel
from truthcast._runtime.cores import usable_cores
from truthcast._runtime.state import Scalars, scalars
from truthcast._runtime.sweep import sweep
from truthcast.contest.baselines import losses_like_consensus
from truthcast.contest.question_results import QuestionResults
from truthcast.engine.instants import PLAY
from truthcast.engine.replay import Replay, steps_in
from truthcast.engine.settings import Settings
from truthcast.pools.base import Pool
from truthcast.pools.linear import Linear
from truthcast.pools.numbers import Numbers
from truthcast.questions.panel import Panel
from truthcast.questions.question import Question

SECONDS_WORTH_PROCESSES = 3
"""Less interpreted work than this would not make up for starting other processes."""


class _AlsoLinearFields(NamedTuple):
    pool: Any
    linear: Linear
    means: Floats
    """The linear pool's consensus on each question, in order of closing."""
    used: Scalars


class AlsoLinear(_AlsoLinearFields, Pool):
    """Another pool, which also notes what the linear pool would have said with the same weights."""

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        self.linear.predict(question, weights, together, scratch)
        first = int(self.used["columns"])
        for column in range(question.width):
            self.means[first + column] = question.consensus[column]
        self.used["columns"] += question.width
        self.pool.predict(question, weights, together, scratch)

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        self.pool.hold(question, sign)

    @kernel
    def learn(self, question: Question, outcome: Any) -> None:
        self.pool.learn(question, outcome)

    @kernel
    def end_instant(self) -> None:
        self.pool.end_instant()


class Pass(NamedTuple):
    settings: Settings
    also_linear: bool
    """Whether it also stands for the same learner with the linear pool."""

    def replay(self, panel: Panel) -> Replay:
        replay = Replay(panel, self.settings)
        if self.also_linear:
            state, noted = replay.state, (Linear(), np.empty(len(replay.table.consensus)), scalars(columns=0))
            numbers = state.numbers
            if isinstance(numbers, Numbers):
                numbers = numbers._replace(pool=AlsoLinear(numbers.pool, *noted))
            replay.state = state._replace(pool=AlsoLinear(state.pool, *noted), numbers=numbers)
        return replay


def play_all(
    panel: Panel,
    entries: Sequence[Settings],
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None] | None,
) -> list[QuestionResults]:
    """Each entry's consensus and losses, as `run` would give them."""
    passes = _fewest_passes(entries)
    compiled = _worth_compiling(panel, list(passes.values()))
    results: dict[int, QuestionResults] = {}

    def advance(before: int, done: int, _: int) -> None:
        if progress:
            progress(before + done, len(passes))

    # Compiled passes release the GIL, so threads will do. Interpreted ones need processes.
    for wanted in (True, False):
        batch = [places for places, compiles in zip(passes, compiled, strict=True) if compiles == wanted]
        steps = steps_in(panel) * len(batch)
        played = sweep(
            partial(_play, panel, wanted), [passes[places] for places in batch], threads=wanted, workers=workers,
            steps=steps if wanted or steps > SECONDS_WORTH_PROCESSES * STEPS_PER_SECOND else 0, scheduler=scheduler,
            progress=partial(advance, 0 if wanted else sum(compiled)),
        ) if batch else []  # fmt: skip
        for places, each in zip(batch, played, strict=True):
            results |= dict(zip(places, each, strict=True))
    return [results[place] for place in range(len(entries))]


def _fewest_passes(entries: Sequence[Settings]) -> dict[tuple[int, ...], Pass]:
    """By the places of the entries that each stands for.

    A pool never changes the weights, so the linear pool can share another's pass. Under drift it does change them.
    """

    def learner_of(entry: Settings) -> object:
        shares = is_kernel_type(entry.learner_type) and not (entry.drift or entry.pool_type.draws)
        return (entry.learner_type, entry.named_rate) if shares else id(entry)

    linear = {learner_of(entry): place for place, entry in enumerate(entries) if entry.pool_type is Linear}
    passes: dict[tuple[int, ...], Pass] = {}
    for place, entry in enumerate(entries):
        if entry.pool_type is not Linear:
            partner = linear.pop(learner_of(entry), None)
            passes[(place,) if partner is None else (place, partner)] = Pass(entry, partner is not None)
    return passes | {(place,): Pass(entries[place], False) for place in linear.values()}


def _worth_compiling(panel: Panel, passes: list[Pass]) -> list[bool]:
    """Passes that differ only in their rate share compiled code. Interpreted, they would share the cores instead."""
    kinds = [(each.settings.learner_type, each.settings.pool_type, each.also_linear) for each in passes]
    chosen = {}
    for kind, each in dict(zip(kinds, passes, strict=True)).items():
        replay, count = each.replay(panel), kinds.count(kind)
        steps = steps_in(panel) * count // min(count, usable_cores())
        layout = type(replay.table.who), panel.history is None
        chosen[kind] = replay.state.runner(PLAY, steps, layout) is not PLAY.interpreted
    return [chosen[kind] for kind in kinds]


def _play(panel: Panel, compiled: bool, task: Pass) -> list[QuestionResults]:
    replay = task.replay(panel)
    with compiling(compiled):
        replay.finish()
    table, pool = replay.table, replay.state.pool
    results_of = partial(
        QuestionResults, panel.questions, panel.kinds, panel.outcomes, panel.observed, ranges=table.ranges
    )
    results = results_of(table.consensus, table.losses)
    if not isinstance(pool, AlsoLinear):
        return [results]
    closed = replay.schedule.closing.questions
    closed = closed[~np.isnan(table.consensus[table.columns[closed]])]  # all may have withdrawn
    widths, means = panel.widths[closed], np.full(len(table.consensus), np.nan)
    places = np.repeat(table.columns[closed] - (widths.cumsum() - widths), widths) + np.arange(widths.sum())
    means[places] = pool.means[: len(places)]
    with compiling(compiled):
        return [results, results_of(means, losses_like_consensus(results, replay.state.rule, means))]
