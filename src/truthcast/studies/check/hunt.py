"""Go through situations, and keep the one in which a lie gains most."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import counted
from truthcast.errors import InputError
from truthcast.studies.check.beliefs import Line
from truthcast.studies.check.expectation import Expectation, plays
from truthcast.studies.check.mechanism import ignores_the_seed
from truthcast.studies.check.payoffs import Payoff
from truthcast.studies.check.search import PRECISION, best_report
from truthcast.studies.check.situations.base import Situation
from truthcast.studies.check.situations.fixed_close import FixedClose
from truthcast.studies.check.situations.unfolding import Unfolding
from truthcast.studies.check.verdict import NEARLY, Verdict, spoken
from truthcast.studies.check.worlds import Said

FEWEST_SITUATIONS = 3
MOST_PLAYS = 6_000
"""For one expectation. The number of cases doubles with each question ahead, or more with draws."""
ROUGH = 0.05
"""The precision with which situations are compared. Only the best is searched closely."""
MOST_SWEEPS = 8
MOST_MARKS = 6
"""What a report earns may jump at a rival's. In a crowd, only the rivals nearest the belief are tried."""
SEEDS = 8
"""How many seeds must agree on a verdict. A learner that tosses one coin passes with two too often."""

Progress = Callable[[int, int], None]


class Lie(NamedTuple):
    report: Floats | None
    """None is a skip."""
    gain: float


class Found(NamedTuple):
    """A situation, and roughly the most that a lie gains in it."""

    gain: float
    situation: Situation


@dataclass(frozen=True)
class Hunt:
    payoff: Payoff
    horizon: int
    """The length of contest that a rate such as "paper" is tuned to."""
    over_time: bool = False

    def affordable(self, situations: Iterable[Situation], count: int | None, budget: int) -> Iterator[Situation]:
        """The first `count`, or else until `budget` questions would be played for one report on each line.

        No clock is read, so every machine searches the same ones.
        """
        taken = spent = 0
        for situation in situations:
            cost = plays(self.payoff, situation)
            if cost <= MOST_PLAYS:
                yield situation
                taken, spent = taken + 1, spent + cost * len(situation.directions())
            elif not taken:
                raise InputError(
                    "There are too many outcomes and draws to go through exactly. "
                    "Look fewer questions ahead, or use fewer forecasters."
                )
            if taken == count or (count is None and taken >= FEWEST_SITUATIONS and spent >= budget):
                return

    def survey(self, situations: Sequence[Situation], progress: Progress | None = None) -> Iterator[Found]:
        """Leaves out the situations in which the weights are sampled."""
        for done, situation in enumerate(situations, 1):
            expect, belief = self._expectation(situation), _honest(situation)
            if not self.payoff.may_sample or ignores_the_seed(
                [expect(belief), self._expectation(situation, 1)(belief)]
            ):
                yield Found(self._best_lie(expect, situation, ROUGH, 1).gain, situation)
            if progress:
                progress(done, len(situations))

    def verdict(self, found: Sequence[Found], left_out: int = 0) -> Verdict:
        """On the situation in which a lie gains most."""
        if not found:
            raise self.payoff.tested.sampled("Use fewer forecasters or questions, or compute the weights exactly.")
        searched = self._searched([each.situation for each in found])
        if left_out:
            searched += f" Left out {left_out:,} more, in which the weights are sampled."
        return self.measure(max(found, key=lambda each: each.gain).situation, searched, alone=len(found) == 1)

    def measure(self, situation: Situation, searched: str | None = None, alone: bool = True) -> Verdict:
        """Search one situation closely. `alone` says that no other was searched."""
        payoff, expect, belief = self.payoff, self._expectation(situation), _honest(situation)
        report, gain = self._best_lie(expect, situation, PRECISION, MOST_SWEEPS)
        if payoff.may_sample:
            reseeded = (self._expectation(situation, reseed) for reseed in range(SEEDS))
            by_seed = [(again(belief), again(report)) for again in reseeded]
            payoff.tested.require_exact(by_seed, "Use a smaller situation.")
        honest, told = expect(belief), _said(report)
        relative = gain / honest if payoff.is_share and honest > 0 else None
        story = [*situation.story(), payoff.earnings(honest, gain)] if gain or alone else []
        if alone and not gain:
            story.append(f"Believing {spoken(situation.honest_report)}, that is the best report.")
        # Where only the last forecast counts, an early resolution is a fault of the scoring and no small matter.
        scored_soundly = self.over_time or not isinstance(situation, Unfolding)
        small = relative is not None and 0 < relative <= NEARLY and scored_soundly
        return Verdict(
            not gain, situation.honest_report, told, gain, searched or self._searched([situation]), tuple(story),
            situation.scenario() if gain or alone else {}, checked=payoff.label, honest=honest, relative_gain=relative,
            nearly_truthful=small and situation.stakes_can_vary and self.one_wager_is_truthful(),
        )  # fmt: skip

    def one_wager_is_truthful(self) -> bool:
        """A quick search of single questions, against rivals who differ and one who agrees."""
        alone = (FixedClose(0.7, rivals) for rivals in ([0.2, 0.3], [0.7]))
        return not any(self._best_lie(self._expectation(each), each, ROUGH, 1).gain for each in alone)

    def _expectation(self, situation: Situation, reseed: int = 0) -> Expectation:
        return Expectation(self.payoff, situation, self.horizon, self.over_time, reseed)

    def _best_lie(self, expect: Expectation, situation: Situation, precision: float, sweeps: int) -> Lie:
        """Search in each direction in turn, until that stops helping. Failing that, try a skip."""
        report, gain, directions = _honest(situation), 0.0, situation.directions()
        marks = sorted(situation.marks(), key=lambda mark: abs(mark - report[0]))[:MOST_MARKS]
        for _ in range(sweeps if len(directions) > 1 else 1):
            before = gain
            for direction in directions:
                better, more = self._along(expect, direction(report), marks, precision)
                report, gain = better if more else report, gain + more
            if gain <= 1.0001 * before:
                break
        if not gain and self.payoff.tries_skips and (skipping := expect(None) - expect(report)) > self.payoff.tolerance:
            return Lie(None, skipping)
        return Lie(report, gain)

    def _along(self, expect: Expectation, line: Line, marks: list[float], precision: float) -> tuple[Floats, float]:
        def at(place: float) -> Floats:
            report: Floats = line.at(np.array([place]))[0]
            return report

        tolerance = self.payoff.tolerance
        place, gain = best_report(lambda p: expect(at(p)), line.start, marks, precision=precision, tolerance=tolerance)
        return at(place), gain

    def _searched(self, situations: Sequence[Situation]) -> str:
        """Describes the situations that were tried, and not those that might have been."""
        crowds = " or ".join(map(str, sorted({situation.forecasters for situation in situations})))
        features = [name for situation in situations for name, has in situation.features().items() if has]
        features += ["outcomes that answer the consensus"] * (self.payoff.tested.response is not None)
        included = ", ".join(dict.fromkeys(features))
        return (
            f"Searched {counted(len(situations), 'situation')} with {crowds} forecasters{included and f' ({included})'}"
            f", by exact expectation over outcomes{' and draws' * self.payoff.tested.enumerates_draws}."
        )


def _honest(situation: Situation) -> Floats:
    return np.array(situation.honest_report, float, ndmin=1)


def _said(report: Floats | None) -> Said | None:
    return None if report is None else report.tolist() if len(report) > 1 else float(report[0])
