"""Go through situations, and keep the one in which a lie gains most."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.studies.check.expectation import Expectation, plays
from truthcast.studies.check.mechanism import MechanismUnderTest, ignores_the_seed
from truthcast.studies.check.search import PRECISION, best_report, tilt
from truthcast.studies.check.situations import Situation
from truthcast.studies.check.verdict import Report, Verdict, spoken

DEFAULT_PLAYS = 800
"""A default search stops once one expectation in each of its situations plays this many questions in all."""
FEWEST_SITUATIONS = 3
MOST_PLAYS = 6_000
"""For one expectation. The number of cases doubles with each question ahead, or more with draws."""
ROUGH = 0.05
"""The precision with which situations are compared. Only the best is searched closely."""
MOST_SWEEPS = 8
MOST_MARKS = 6
"""The value may jump at a rival's report. In a crowd, only those nearest the belief are tried."""
SEEDS = 8
"""How many seeds must agree on a verdict. A learner that tosses one coin passes with two too often."""


class Lie(NamedTuple):
    report: Floats
    gain: float


@dataclass(frozen=True)
class Hunt:
    tested: MechanismUnderTest
    horizon: int
    over_time: bool

    def affordable(self, situations: Iterable[Situation], count: int | None) -> Iterator[Situation]:
        """The first `count`, or as many as take a second or two. No clock is read, so every machine agrees."""
        taken = spent = 0
        for situation in situations:
            cost = plays(self.tested, situation)
            if cost <= MOST_PLAYS:
                yield situation
                taken, spent = taken + 1, spent + cost * np.size(situation.belief)
            elif not taken:
                raise InputError(
                    "There are too many outcomes and draws to go through exactly. "
                    "Look fewer questions ahead, or use fewer forecasters."
                )
            if taken == count or (count is None and taken >= FEWEST_SITUATIONS and spent >= DEFAULT_PLAYS):
                return

    def gains(
        self, situations: Sequence[Situation], progress: Callable[[int, int], None] | None
    ) -> Iterator[tuple[float, Situation]]:
        """Roughly the most that a lie gains in each situation, leaving out those where the weights are sampled."""
        for done, situation in enumerate(situations, 1):
            expect, belief = self._expectation(situation), np.atleast_1d(situation.belief)
            if ignores_the_seed([expect(belief), self._expectation(situation, 1)(belief)]):
                yield best_lie(expect, situation, ROUGH, 1).gain, situation
            if progress:
                progress(done, len(situations))

    def verdict(self, situation: Situation, searched: str, alone: bool) -> Verdict:
        """`alone` says that no other situation was searched."""
        expect, belief = self._expectation(situation), np.atleast_1d(situation.belief)
        report, gain = best_lie(expect, situation, PRECISION, MOST_SWEEPS)
        reseeded = (self._expectation(situation, reseed) for reseed in range(SEEDS))
        self.tested.require_exact([(again(belief), again(report)) for again in reseeded], "Use a smaller situation.")
        told: Report = report.tolist() if len(report) > 1 else float(report[0])
        if not gain:
            best = f"Believing {spoken(told)}, the best report is {spoken(told)}."
            return Verdict(True, situation.belief, told, 0.0, searched, (best,) if alone else ())
        story = (*situation.story(), f"Honesty earns an expected share of {expect(belief):.4g}; the gain is on top.")
        return Verdict(False, situation.belief, told, gain, searched, story, _plain(vars(situation)))

    def _expectation(self, situation: Situation, reseed: int = 0) -> Expectation:
        return Expectation(self.tested, situation, self.horizon, self.over_time, reseed)


def best_lie(expect: Callable[[Floats], float], situation: Situation, precision: float, sweeps: int) -> Lie:
    """Search along each option's line in turn, until that stops helping. A yes/no report has only one line."""
    lie = Lie(np.array(situation.belief, float, ndmin=1), 0.0)
    rivals = {mark for mark in situation.marks if isinstance(mark, float)}
    marks = sorted(rivals, key=lambda mark: abs(mark - lie.report[0]))[:MOST_MARKS]
    for _ in range(sweeps if len(lie.report) > 1 else 1):
        before = lie.gain
        for option in range(len(lie.report)):
            lie = _along(expect, lie, option, marks, precision)
        if lie.gain <= 1.0001 * before:
            break
    return lie


def _along(expect: Callable[[Floats], float], lie: Lie, option: int, marks: list[float], precision: float) -> Lie:
    def tilted(chance: float) -> Floats:
        report = np.empty_like(lie.report)
        tilt(lie.report, option, chance, report)
        return report

    chance, gain = best_report(lambda chance: expect(tilted(chance)), lie.report[option], marks, precision=precision)
    return Lie(tilted(chance), lie.gain + gain) if gain else lie


def _plain(value: Any) -> Any:
    """JSON values, in which named tuples keep their names."""
    fields = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(fields, dict):
        return {name: _plain(item) for name, item in fields.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
