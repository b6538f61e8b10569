"""The situations that `check` tries: plain ones first, and then seeded random ones, with whatever the user pinned."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from truthcast.questions.kinds import Kind, Number
from truthcast.studies.check.situations.base import Situation
from truthcast.studies.check.situations.decision import EXPLORE, DecisionAhead
from truthcast.studies.check.situations.fixed_close import FixedClose, Other, When
from truthcast.studies.check.situations.unfolding import DAYS, Ending, Unfolding
from truthcast.studies.check.worlds import Past, Revision, Said

RUNS = ((3, 5), (5, 3), (4, 4), (22, 14))
"""Two runs of lopsided questions, of these lengths, make the rate `auto` fall. The last pair makes `steady` fall."""


class Pattern(NamedTuple):
    """The outline of a situation, which chance fills in."""

    past: str = "none"
    """"none", "short", or "long" enough for a rate to have fallen."""
    overlap: bool = False
    skip: bool = False
    other_kind: bool = False
    """Whether to take the next of the kinds beyond the first."""


PLAIN = Pattern()
PATTERNS = (
    PLAIN,
    Pattern(past="long"),
    Pattern(overlap=True),
    Pattern(other_kind=True),
    Pattern(past="short"),
    Pattern(past="short", skip=True),
    Pattern(other_kind=True),
    Pattern(past="short", overlap=True),
    Pattern(past="long"),
    Pattern(other_kind=True),
)


@dataclass(frozen=True)
class Sampler:
    kinds: Sequence[Kind]
    """Those that the question at issue may have. The first is tried most."""
    forecasters: Sequence[int]
    ahead: int = 1
    """How many questions remain, with the one at issue."""
    independent: bool = True
    correlated: bool = False
    grouped: bool = False
    for_weights: bool = True
    """Weights are valued at one moment, so that which questions come sooner matters. Pay counts them all alike."""
    histories: bool = True
    unfolding: bool = False
    procedure: str | None = None
    """For a decision: how the action is chosen."""
    explore: float = EXPLORE
    belief: Said | None = None
    rivals: Sequence[Said] | None = None
    then: Sequence[Sequence[float]] = ()
    """Pinned later questions: the liar's belief, and then the rivals' reports."""
    first: Sequence[Situation] = ()
    """Tried before any is drawn."""

    def situations(self, seed: int) -> Iterator[Situation]:
        """Without end, unless the pins leave nothing to vary."""
        draw, other_kinds = random.Random(seed), itertools.cycle(self.kinds[1:] or self.kinds)
        situations = (
            self._situation(pattern, next(other_kinds) if pattern.other_kind else self.kinds[0], draw)
            for pattern in itertools.cycle(PATTERNS)
        )
        pinned = self.belief is not None and self.rivals is not None and len(self.then) == self.ahead - 1
        return itertools.islice(
            itertools.chain(self.first, situations), 1 if pinned and self.independent and not self.unfolding else None
        )

    def _situation(self, pattern: Pattern, kind: Kind, draw: random.Random) -> Situation:
        if self.rivals is not None:
            pattern = Pattern(overlap=not self.independent and self.ahead == 1)
        crowds = self.forecasters
        forecasters = crowds[-1] if pattern.skip else crowds[0] if pattern.past == "none" else draw.choice(crowds)
        if not self.for_weights and pattern.past != "none":
            pattern = pattern._replace(past="short" if self.histories else "none")
        past = _past(pattern, forecasters, draw)
        if self.unfolding:
            return self._unfolding(pattern, forecasters, past, draw)
        if self.procedure:
            return self._decision(self.procedure, forecasters, past, draw)
        belief = _report(kind, draw) if self.belief is None else self.belief
        rivals = self.rivals or _with_skip(pattern, [_report(kind, draw) for _ in range(forecasters - 1)], draw)
        others = [Other([own], theirs) for own, *theirs in self.then]
        related = self.correlated and (not self.independent or pattern.overlap or draw.random() < 0.5)
        cases = max(kind.width, 2) if related and not isinstance(kind, Number) else 1
        for when in self._timings(pattern, self.ahead - 1 - len(others), draw):
            theirs = _with_skip(pattern, [_chance(draw) for _ in range(forecasters - 1)], draw)
            weight = 1.0 if self.for_weights else draw.choice((1.0, 1.0, 0.5))
            others.append(Other([_chance(draw) for _ in range(cases)], theirs, when, weight))  # type: ignore[arg-type]
        return FixedClose(belief, rivals, others, past, kind, self.grouped)

    def _timings(self, pattern: Pattern, count: int, draw: random.Random) -> list[When]:
        later: list[When] = ["later"] * count
        if self.for_weights:
            return [*later, "sooner"] if pattern.overlap else later
        timings: tuple[When, ...] = ("sooner", "beside", "later")
        return [draw.choice(timings) for _ in later]

    def _decision(self, procedure: str, forecasters: int, past: list[Past], draw: random.Random) -> DecisionAhead:
        known = [each for each in (self.belief, *(self.rivals or ())) if isinstance(each, list)]
        actions = len(known[0]) if known else draw.choice((2, 2, 3 if self.explore <= 1 / 3 else 2))
        drawn = [[_chance(draw) for _ in range(actions)] for _ in range(forecasters)]
        belief, *rivals = (np.asarray(row).tolist() for row in (self.belief or drawn[0], *(self.rivals or drawn[1:])))
        return DecisionAhead(belief, rivals, procedure, self.explore, past)

    def _unfolding(self, pattern: Pattern, forecasters: int, past: list[Past], draw: random.Random) -> Unfolding:
        # Endings fall on even days and rivals act on odd ones, so that the order of events is never in doubt.
        plain = pattern == PLAIN
        days = sorted(draw.sample(range(2, DAYS, 2), 1 if plain or self.belief is not None else 2))
        endings = [Ending(day, draw.randint(1, 6) / 10, int(plain or draw.random() < 0.7)) for day in days]
        at_deadline = 0.0 if plain else _chance(draw)
        if isinstance(self.belief, float):
            early = self.belief * draw.choice((1.0, 0.5, 0.2))
            endings, at_deadline = [Ending(days[0], early, 1)], (self.belief - early) / (1 - early) if early < 1 else 0
        if self.rivals is not None:
            return Unfolding(endings, at_deadline, [Revision(0, n + 1, said) for n, said in enumerate(self.rivals)])
        rivals = [Revision(0, 1, _chance(draw))]
        if not plain:
            rivals += [Revision(draw.randrange(1, DAYS, 2), who, _chance(draw)) for who in range(1, forecasters)]
        if pattern.skip:
            rivals.append(Revision(DAYS - 1, 1, None))
        judged = 0 if plain or self.belief is not None else draw.randint(0, len(endings))
        return Unfolding(endings, at_deadline, sorted(rivals, key=lambda revision: revision.day), judged, past)


def _past(pattern: Pattern, forecasters: int, draw: random.Random) -> list[Past]:
    if pattern.past == "long":
        # The liar and the first rival take turns to be badly wrong, which leaves their weights comparable.
        lopsided = [0.0, 1.0, *(_chance(draw) for _ in range(forecasters - 2))]
        wrong, right = draw.choice(RUNS)
        return [Past(lopsided, 1)] * wrong + [Past(lopsided, 0)] * right
    length = draw.randint(1, 2) if pattern.past == "short" else 0
    said = (_with_skip(pattern, [_chance(draw) for _ in range(forecasters)], draw) for _ in range(length))
    return [Past(forecasts, draw.randint(0, 1)) for forecasts in said]


def _with_skip(pattern: Pattern, reports: Sequence[Said], draw: random.Random) -> list[Said | None]:
    skipper = draw.randrange(len(reports)) if pattern.skip and len(reports) > 1 else None
    return [None if who == skipper else report for who, report in enumerate(reports)]


def _chance(draw: random.Random) -> float:
    return draw.randint(0, 20) / 20


def _report(kind: Kind, draw: random.Random) -> Said:
    if isinstance(kind, Number):
        low, high = (0.0, 100.0) if kind.low is None or kind.high is None else (kind.low, kind.high)
        middle, reach = draw.randint(0, 20) / 20, draw.randint(2, 16) / 20
        values = [round(low + (high - low) * (middle + reach * (level - 0.5)), 9) for level in kind.levels]
        return values if kind.width > 1 else values[0]
    if kind.width == 1:
        return _chance(draw)
    cuts = [0, *sorted(draw.randint(0, 20) for _ in range(kind.width - 1)), 20]
    return [(high - low) / 20 for low, high in itertools.pairwise(cuts)]
