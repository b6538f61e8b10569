"""Whether a forecaster is surer than their record allows, or less sure."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.wording import counted
from truthcast.questions.kinds import Kind, Number, Ordered
from truthcast.report.wording import chance

FEWEST_CASES = 10
MOST_OPTIONS = 10
"""More ordered options than this are bins of a number, in which no single one has a chance worth checking."""
BIN_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
SURPRISE = 0.025
"""A calibrated forecaster is called overconfident no more often than this, and likewise underconfident."""


class AlikeAnswers(NamedTuple):
    """Forecasts that are judged in the same way, with a row for each question."""

    kind: Kind
    forecasts: Floats
    outcomes: Floats
    independence: Floats
    """1/5 for each of five related questions, which are no more evidence than one."""


class Claims(NamedTuple):
    """Things to which forecasts gave a chance."""

    chances: Floats
    came_true: Bools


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


def judged_like(kind: Kind) -> Hashable:
    """Equal for kinds whose answers can be judged together, whatever their options' names or their ranges."""
    return kind.levels if isinstance(kind, Number) else (kind.width, is_binned(kind))


def bins_at(chances: Floats, levels: Sequence[float]) -> tuple[Ints, Floats, Floats]:
    """For each row and level: the bin in which the level is reached, and the cumulative chance at its two ends."""
    totals = np.cumsum(chances, axis=1)
    bins = np.column_stack([(totals[:, :-1] < level).sum(axis=1) for level in levels])
    after = np.take_along_axis(totals, bins, 1)
    return bins, after - np.take_along_axis(chances, bins, 1), after


def claims_in(answers: AlikeAnswers) -> Claims:
    """Every chance that the forecasts give. A value at the level 0.1 gives 10% to an outcome at or below it."""
    kind, forecasts, outcomes = answers.kind, answers.forecasts, answers.outcomes[:, None]
    if isinstance(kind, Number):
        return Claims(np.tile(kind.levels, len(forecasts)), (outcomes <= forecasts).ravel())
    if is_binned(kind):
        bins, _, at_or_below = bins_at(forecasts, BIN_LEVELS)
        is_new = np.diff(bins, prepend=-1) > 0
        return Claims(at_or_below[is_new], (outcomes <= bins)[is_new])
    options = np.arange(kind.width) if kind.options else 1  # a yes/no forecast is the chance of outcome 1
    return Claims(forecasts.ravel(), (outcomes == options).ravel())


def confidence_of(all_answers: Iterable[AlikeAnswers]) -> list[Confidence]:
    """One finding for chances and one for ranges, each only where there are enough questions to judge by."""
    tested: dict[Literal["favourites", "ranges"], list[Floats]] = {"favourites": [], "ranges": []}
    for answers in all_answers:
        if isinstance(answers.kind, Number) or is_binned(answers.kind):
            tested["ranges"].append(np.array([*_main_ranges(answers), answers.independence]))
        else:
            tested["favourites"].append(np.array([*_favourites(answers), answers.independence]))
    findings = []
    for about, parts in tested.items():
        columns = np.hstack([np.zeros((3, 0)), *parts])
        chances, hits, independence = columns[:, ~np.isnan(columns[0])]
        if (cases := round(independence.sum())) >= FEWEST_CASES:
            claimed, came_true = (float(np.average(column, weights=independence)) for column in (chances, hits))
            findings.append(Confidence(about, len(hits), claimed, came_true, _verdict(cases, claimed, came_true)))
    return findings


def _main_ranges(answers: AlikeAnswers) -> Claims:
    """The range nearest to 80%. A lone guess has none, and its chance is NaN."""
    kind, forecasts, outcomes, _ = answers
    if not isinstance(kind, Number):
        bins, before, after = bins_at(forecasts, (0.1, 0.9))
        return Claims(after[:, 1] - before[:, 0], (bins[:, 0] <= outcomes) & (outcomes <= bins[:, 1]))
    intervals = kind.intervals() or {np.nan: (0, 0)}
    claimed = min(intervals, key=lambda coverage: abs(coverage - 0.8))
    low, high = forecasts[:, intervals[claimed]].T
    return Claims(np.full(len(outcomes), claimed), (low <= outcomes) & (outcomes <= high))


def _favourites(answers: AlikeAnswers) -> Claims:
    """An even split has no favourite, and its chance is NaN."""
    given = answers.forecasts.T
    chances = given if answers.kind.options else np.vstack([1 - given, given])
    most = chances.max(axis=0)
    return Claims(np.where(most > chances.min(axis=0), most, np.nan), chances.argmax(axis=0) == answers.outcomes)


def _verdict(cases: int, claimed: float, came_true: float) -> Literal["overconfident", "underconfident", "unclear"]:
    """An exact binomial test at the mean chance. Chances that vary only make a stray count rarer, so it errs safe."""
    hits, counts = round(came_true * cases), np.arange(cases + 1)
    claimed = min(claimed, 1 - 1e-12)
    log_ways = np.append(0, np.cumsum(np.log(counts[:0:-1] / counts[1:])))
    likelihoods = np.exp(log_ways + counts * np.log(claimed) + (cases - counts) * np.log1p(-claimed))
    if likelihoods[: hits + 1].sum() <= SURPRISE:
        return "overconfident"
    return "underconfident" if likelihoods[hits:].sum() <= SURPRISE else "unclear"
