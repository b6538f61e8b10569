"""What if, for the two results that the engine keeps: score and weight."""

from collections.abc import Callable, Iterator

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast._runtime.wording import counted
from truthcast.engine.replay import Replay, workspace_for
from truthcast.engine.steps import scored_shape
from truthcast.engine.table import question_at
from truthcast.learners.base import Horizon
from truthcast.questions.kinds import Number, YesNo
from truthcast.questions.panel import Panel
from truthcast.questions.question import ForecasterSubset
from truthcast.studies.check.hindsight.losses import losses_by_outcome
from truthcast.studies.check.hindsight.what_if import BestLie, WhatIf
from truthcast.studies.check.payoffs import Payoff
from truthcast.studies.check.responding import TRIALS, NextShare, next_share, respond

SECONDS_FOR_A_STEP = {True: 8e-9, False: 2e-6}
"""For one forecaster in one trial, by whether the code can be compiled."""
STEPS_FOR_A_TRIAL = 40


class _FromTheEngine(WhatIf):
    def __init__(self, payoff: Payoff, panel: Panel) -> None:
        super().__init__(payoff, panel)
        self.finished = Replay(panel, payoff.tested.settings).finish()

    def losses(self, number: int, forecasts: Floats, outcomes: Floats) -> Floats:
        shape = scored_shape(question_at(self.finished.table, number))
        return losses_by_outcome(self.finished.state.rule, shape, forecasts, outcomes)

    def notes(self) -> list[str]:
        kinds = self.panel.kinds
        undeclared = np.array([isinstance(kind, Number) and kind.low is None for kind in kinds.distinct])[kinds.codes]
        if not (count := int(np.count_nonzero(undeclared & self.counts()))):
            return super().notes()
        return [
            *super().notes(),
            f"With no declared range: {counted(count, 'question')}. Each is checked on the range that it was scored "
            "on. Where that came from the crowd, a forecaster could also have moved it: "
            "`truthcast check --kind number --range-from crowd` measures what that allows.",
        ]


class ScoreWhatIf(_FromTheEngine):
    method = "valued by the score that it earns"

    def earned(self) -> Floats:
        return self.finished.state.records.scores

    def questions(self, wanted: Bools) -> Iterator[int]:
        yield from np.flatnonzero(wanted).tolist()

    def values(self, number: int, seat: int, reports: Floats, outcomes: Floats, losses: Floats) -> Floats:
        return self.weight_of(number) * (losses.mean(axis=2) - losses[:, :, seat])  # type: ignore[no-any-return]


class WeightWhatIf(_FromTheEngine):
    """Each question is valued from the weights just before it resolved, as if it were the first to resolve then."""

    method = "valued by the share of the weight just after its question"
    _share: NextShare

    def __init__(self, payoff: Payoff, panel: Panel) -> None:
        super().__init__(payoff, panel)
        tested, real = payoff.tested, self.finished.table
        if payoff.may_sample:
            reseeded = tested.start(Horizon(int(self.counts().sum()), len(panel.forecasters)), 1)
            same = tested.start(Horizon(int(self.counts().sum()), len(panel.forecasters)))
            by_seed = [Replay(panel, tested.settings, state).finish().weights() for state in (same, reseeded)]
            tested.require_exact(by_seed, "Check it without data, where the situations are small.")
        written = ("forecasts", "outcomes", "happened", "consensus", "features", "drawn")
        # In a trial the consensus is what is published, and one layout of forecasters saves compiling a second.
        self._table = real._replace(
            who=ForecasterSubset(self.codes),
            published=np.zeros(0),
            **{name: getattr(real, name).copy() for name in written},
        )
        self._compiles = self.finished.state.compiles and is_kernel_type(type(tested.reaction()))
        self._steps = 0
        self._runners: dict[Loop[..., None], Callable[..., None]] = {}

    def earned(self) -> Floats:
        return self.finished.weights()

    def cells(self) -> Floats:
        panel = self.panel
        draws = panel.sizes if self.payoff.tested.enumerates_draws else 1
        return np.asarray(draws * (STEPS_FOR_A_TRIAL + panel.sizes + len(panel.forecasters) / 2), float)

    def seconds(self) -> Floats:
        widths, step = self.panel.widths, SECONDS_FOR_A_STEP[self._compiles]
        in_one_loop = (widths == 1) & ~self.panel.kinds.numeric
        return np.where(
            in_one_loop, 2 * TRIALS * self.cells() * step, super().seconds() * step / SECONDS_FOR_A_STEP[True]
        )

    def expect_work(self, seconds: float) -> None:
        self._steps = int(seconds / SECONDS_FOR_A_STEP[True]) // 4  # four make one step of a `Loop`

    def questions(self, wanted: Bools) -> Iterator[int]:
        panel, tested = self.panel, self.payoff.tested
        replay, work = Replay(panel, tested.settings), workspace_for(panel)
        resolving = replay.schedule.resolving
        instants = np.repeat(np.arange(replay.schedule.instants), np.diff(resolving.starts))
        chosen, now = wanted[resolving.questions], None
        for instant, number in zip(instants[chosen].tolist(), resolving.questions[chosen].tolist(), strict=True):
            if instant != now:
                replay.advance(now or 0, instant)
                now = instant
                self._share = next_share(tested, replay.state, self._table, work, len(panel.forecasters))
            records = replay.state.records
            newcomers = np.count_nonzero(records.answered[self.who_on(number)] == 0)
            self._share.focus["forecasters"] = records.totals["forecasters"] + newcomers
            yield number

    def best_lies(self, number: int, seats: Ints) -> list[BestLie]:
        if self.panel.kinds[number] != YesNo():
            return super().best_lies(number, seats)
        reports, gains = np.empty((2, len(seats)))
        self._run(_RESPOND_EACH, self._share, number, seats, self.payoff.tolerance, reports, gains)
        return list(map(BestLie, reports[:, None], gains.tolist()))

    def values(self, number: int, seat: int, reports: Floats, outcomes: Floats, losses: Floats) -> Floats:
        share, values = self._share, np.zeros(losses.shape[:2])
        share.focus["question"], share.focus["seat"] = number, seat
        own = self._table.forecasts[self.panel.cells[number] :][seat * reports.shape[1] :][: reports.shape[1]]
        share.save_learner()
        self._run(_SETTLE_EACH, share, own, np.ascontiguousarray(reports), outcomes, losses, values)
        own[:] = self.forecasts_on(number)[seat]
        share.restore_learner()
        return values

    def _run(self, loop: Loop[..., None], *arguments: object) -> None:
        if loop not in self._runners:
            self._runners[loop] = self._share.state.runner(loop, self._steps) if self._compiles else loop.interpreted
        self._runners[loop](*arguments)


def _respond_each(share: NextShare, number: int, seats: Ints, least: float, reports: Floats, gains: Floats) -> None:
    for index in range(len(seats)):
        reports[index], gains[index] = respond(share, number, seats[index], least, 0.0)


def _settle_each(
    share: NextShare, own: Floats, reports: Floats, outcomes: Floats, losses: Floats, values: Floats
) -> None:
    """`own` is the seat's place among the forecasts, which a learner made from a wager reads."""
    seats = losses.shape[2]
    for row in range(len(reports)):
        for column in range(len(own)):
            own[column] = reports[row, column]
        for case in range(len(outcomes)):
            share.set_outcome(outcomes[case])
            for followed in range(seats if share.draws else 1):
                share.restore_learner()
                trial, question = share.state, question_at(share.table, int(share.focus["question"]))
                chance = share.chance_of_following(trial, question, followed)
                for seat in range(seats):
                    share.work.losses[seat] = losses[row, case, seat]
                values[row, case] += chance * share.share_after(trial, question, share.work.losses[:seats])


_RESPOND_EACH = Loop(_respond_each, compile_seconds=4)
_SETTLE_EACH = Loop(_settle_each, compile_seconds=2)
