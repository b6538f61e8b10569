"""The situations that `check` tries: plain ones first, and then seeded random ones, with whatever the user pinned."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from truthcast.studies.check.situations import DAYS, Ending, FixedClose, Other, Past, Situation, Unfolding
from truthcast.studies.check.verdict import Report
from truthcast.studies.check.worlds import Revision

RUNS = ((3, 5), (5, 3), (4, 4), (22, 14))
"""Two runs of lopsided questions, of these lengths, make `auto` fall. The last pair makes `steady` fall too."""
KINDS = ("plain", "long", "sooner", "short", "options", "skips", "sooner with a past", "long", "waiting")


@dataclass(frozen=True)
class Sampler:
    ahead: int
    independent: bool
    correlated: bool
    options: Sequence[int]
    """The numbers of options that the judged question may have. Yes/no is 2."""
    forecasters: Sequence[int]
    unfolding: bool = False
    belief: Report | None = None
    rivals: Sequence[Report] | None = None
    then: Sequence[Sequence[float]] = ()
    """Pinned later questions: the liar's belief, and then the rivals' reports."""

    def situations(self, seed: int) -> Iterator[Situation]:
        """Without end, unless the pins leave nothing to vary."""
        draw = random.Random(seed)
        situations = (self._situation(kind, draw) for kind in itertools.cycle(KINDS))
        pinned = self.belief is not None and self.rivals is not None and len(self.then) == self.ahead - 1
        return itertools.islice(situations, 1 if pinned and self.independent and not self.unfolding else None)

    def _situation(self, kind: str, draw: random.Random) -> Situation:
        if self.rivals is not None:
            kind = "plain" if self.independent or self.ahead > 1 else "sooner"
        forecasters = self.forecasters[0] if kind in ("plain", "sooner") else draw.choice(self.forecasters)
        if kind == "skips":
            forecasters = self.forecasters[-1]
        past = _past(kind, forecasters, draw)
        if self.unfolding:
            return self._unfolding(kind, forecasters, past, draw)
        options = self.options[-1] if kind == "options" else self.options[0]
        belief = _report(options, draw) if self.belief is None else self.belief
        rivals = self.rivals or _with_skip(kind, [_report(options, draw) for _ in range(forecasters - 1)], draw)
        others = [Other([own] * options, theirs) for own, *theirs in self.then]
        beside = [when for when in ("sooner", "waiting") if kind.startswith(when)]
        whens = ["later"] * (self.ahead - 1 - len(others)) + beside
        linked = self.correlated and (not self.independent or "sooner" in beside or draw.random() < 0.5)
        for when in whens:
            beliefs = [_chance(draw) for _ in range(options)] if linked else [_chance(draw)] * options
            theirs = _with_skip(kind, [_chance(draw) for _ in range(forecasters - 1)], draw)
            others.append(Other(beliefs, theirs, when))  # type: ignore[arg-type]
        return FixedClose(belief, rivals, others, past)

    def _unfolding(self, kind: str, forecasters: int, past: list[Past], draw: random.Random) -> Unfolding:
        # Endings fall on even days and rivals act on odd ones, so that the order of events is never in doubt.
        days = sorted(draw.sample(range(2, DAYS, 2), 1 if kind == "plain" or self.belief is not None else 2))
        endings = [Ending(day, draw.randint(1, 6) / 10, int(kind == "plain" or draw.random() < 0.7)) for day in days]
        at_deadline = 0.0 if kind == "plain" else _chance(draw)
        if isinstance(self.belief, float):
            early = self.belief * draw.choice((1.0, 0.5, 0.2))
            endings, at_deadline = [Ending(days[0], early, 1)], (self.belief - early) / (1 - early) if early < 1 else 0
        if self.rivals is not None:
            return Unfolding(endings, at_deadline, [Revision(0, n + 1, said) for n, said in enumerate(self.rivals)])
        rivals = [Revision(0, 1, _chance(draw))]
        if kind != "plain":
            rivals += [Revision(draw.randrange(1, DAYS, 2), who, _chance(draw)) for who in range(1, forecasters)]
        if kind == "skips":
            rivals.append(Revision(DAYS - 1, 1, None))
        if kind == "long" and forecasters > 2:  # the last rival is a newcomer, who arrives only if there is time
            past = [Past([*said[:-1], None], outcome) for said, outcome in past]
        judged = 0 if kind == "plain" or self.belief is not None else draw.randint(0, len(endings))
        return Unfolding(endings, at_deadline, sorted(rivals, key=lambda revision: revision.time), judged, past)


def _past(kind: str, forecasters: int, draw: random.Random) -> list[Past]:
    if kind == "long":
        # The liar and the first rival take turns to be badly wrong, which leaves their weights comparable.
        lopsided = [0.0, 1.0, *(_chance(draw) for _ in range(forecasters - 2))]
        wrong, right = draw.choice(RUNS)
        return [Past(lopsided, 1)] * wrong + [Past(lopsided, 0)] * right
    length = draw.randint(1, 2) if kind in ("short", "skips", "sooner with a past", "waiting") else 0
    said = (_with_skip(kind, [_chance(draw) for _ in range(forecasters)], draw) for _ in range(length))
    return [Past(forecasts, draw.randint(0, 1)) for forecasts in said]


def _with_skip(kind: str, reports: Sequence[Report], draw: random.Random) -> list[Report | None]:
    skipper = draw.randrange(len(reports)) if kind == "skips" and len(reports) > 1 else None
    return [None if who == skipper else report for who, report in enumerate(reports)]


def _chance(draw: random.Random) -> float:
    return draw.randint(0, 20) / 20


def _report(options: int, draw: random.Random) -> Report:
    if options == 2:
        return _chance(draw)
    cuts = [0, *sorted(draw.randint(0, 20) for _ in range(options - 1)), 20]
    return [(high - low) / 20 for low, high in itertools.pairwise(cuts)]
