"""Whether a forecaster is surer than their record allows, or less sure."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.wording import counted
from truthcast.questions.kinds import Kind, Number, Ordered
from truthcast.report.wording import chance

FEWEST_CASES = 10
MOST_OPTIONS = 10
"""More ordered options than this are bins of a number, in which no single one has a chance worth checking."""
BIN_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
SURPRISE = 0.025
"""A calibrated forecaster is called overconfident no more often than this, and likewise underconfident."""


class Answer(NamedTuple):
    kind: Kind
    forecast: Sequence[float]
    outcome: float
    independence: float = 1.0
    """1/5 for each of five related questions, which are no more evidence than one."""


class Claim(NamedTuple):
    """Something to which a forecast gave a chance."""

    chance: float
    came_true: bool


class Confidence(NamedTuple):
    about: Literal["favourites", "ranges"]
    """The answers that were given the most chance, or the ranges from a low guess to a high one."""
    questions: int
    claimed: float
    came_true: float
    verdict: Literal["overconfident", "underconfident", "unclear"]

    @property
    def sentence(self) -> str:
        claimed, came_true, over = chance(self.claimed), chance(self.came_true), counted(self.questions, "question")
        if self.about == "favourites":
            facts = f"the favoured answer was given {claimed} on average, and was right {came_true} of the time"
            advice = "Chances nearer the middle would have scored better.", "Bolder chances would have scored better."
        else:
            facts = f"ranges meant to hold the outcome {claimed} of the time held it {came_true} of the time"
            advice = "They were too narrow.", "They were too wide."
        if self.verdict == "unclear":
            return f"No clear sign of over- or underconfidence. On {over}, {facts}. A gap of that size could be luck."
        return f"{self.verdict.capitalize()}. On {over}, {facts}. {advice[self.verdict == 'underconfident']}"


def is_binned(kind: Kind) -> bool:
    return isinstance(kind, Ordered) and kind.width > MOST_OPTIONS


def bins_at(chances: Sequence[float] | Floats, levels: Sequence[float]) -> tuple[Ints, Floats]:
    """The bin in which the cumulative chance reaches each level, and the chance of falling below each bin's start."""
    below = np.append(0.0, np.cumsum(chances))
    return np.searchsorted(below[1:-1], levels), below


def claims_in(answer: Answer) -> Iterator[Claim]:
    """Every chance that a forecast gives. A value at the level 0.1 gives 10% to an outcome at or below it."""
    kind, forecast, outcome, _ = answer
    if isinstance(kind, Number):
        return (Claim(level, outcome <= value) for level, value in zip(kind.levels, forecast, strict=True))
    if is_binned(kind):
        bins, below = bins_at(forecast, BIN_LEVELS)
        return (Claim(below[place + 1], outcome <= place) for place in set(bins.tolist()))
    first = 0 if kind.options else 1  # a yes/no forecast is the chance of outcome 1
    return (Claim(given, outcome == option) for option, given in enumerate(forecast, first))


def confidence_of(answers: Iterable[Answer]) -> list[Confidence]:
    """One finding for chances and one for ranges, each only where there are enough questions to judge by."""
    tested: dict[Literal["favourites", "ranges"], list[tuple[float, bool, float]]] = {"favourites": [], "ranges": []}
    for answer in answers:
        if claim := _main_claim(answer):
            is_range = isinstance(answer.kind, Number) or is_binned(answer.kind)
            tested["ranges" if is_range else "favourites"].append((*claim, answer.independence))
    findings = []
    for about, claims in tested.items():
        chances, hits, independence = np.array(claims).reshape(-1, 3).T
        if (cases := round(independence.sum())) >= FEWEST_CASES:
            claimed, came_true = (float(np.average(column, weights=independence)) for column in (chances, hits))
            findings.append(Confidence(about, len(claims), claimed, came_true, _verdict(cases, claimed, came_true)))
    return findings


def _main_claim(answer: Answer) -> Claim | None:
    """The favourite, or the range nearest to 80%. An even split has no favourite, and a lone guess no range."""
    kind, forecast, outcome, _ = answer
    if isinstance(kind, Number):
        if not (intervals := kind.intervals()):
            return None
        claimed = min(intervals, key=lambda coverage: abs(coverage - 0.8))
        low, high = intervals[claimed]
        return Claim(claimed, forecast[low] <= outcome <= forecast[high])
    if is_binned(kind):
        (low, high), below = bins_at(forecast, (0.1, 0.9))
        return Claim(below[high + 1] - below[low], low <= outcome <= high)
    claims = list(claims_in(answer))
    if kind.options is None:
        claims.append(Claim(1 - forecast[0], outcome == 0))
    favourite = max(claims, key=lambda claim: claim.chance)
    return favourite if any(claim.chance < favourite.chance for claim in claims) else None


def _verdict(cases: int, claimed: float, came_true: float) -> Literal["overconfident", "underconfident", "unclear"]:
    """An exact binomial test at the mean chance. Chances that vary only make a stray count rarer, so it errs safe."""
    hits, counts = round(came_true * cases), np.arange(cases + 1)
    claimed = min(claimed, 1 - 1e-12)
    log_ways = np.append(0, np.cumsum(np.log(counts[:0:-1] / counts[1:])))
    likelihoods = np.exp(log_ways + counts * np.log(claimed) + (cases - counts) * np.log1p(-claimed))
    if likelihoods[: hits + 1].sum() <= SURPRISE:
        return "overconfident"
    return "underconfident" if likelihoods[hits:].sum() <= SURPRISE else "unclear"
