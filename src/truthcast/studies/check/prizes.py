"""Search for lies under a prize method, by exact expectation through the code that pays prizes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import compiling
from truthcast.contest.loading import load_panel
from truthcast.errors import InputError, choose
from truthcast.prizes.methods import Terms, terms_of
from truthcast.questions.chances import as_floats, check_chances
from truthcast.scoring.rules import LossFunction, Rule
from truthcast.studies.check.search import Best, best_report
from truthcast.studies.check.verdict import Verdict, spoken

USUAL_SIZES = {1: 20, 2: 20, 3: 8}
"""How many contests to try with each number of questions."""
MOST_QUESTIONS, MOST_RIVALS = 4, 6
ROUNDING = 1e-11
"""Scores are whole points of 1e-12, so a smaller gain than this is no gain."""
BELIEFS = {"any": (False, True), "independent": (False,), "correlated": (True,)}


class Contest(NamedTuple):
    """Yes/no questions. The forecaster is column 0, and decides what to say on question 0."""

    forecasts: Floats
    """Questions × forecasters, NaN for a skip. Column 0 holds the forecaster's beliefs."""
    joint: Floats
    """The forecaster's chance of each combination of outcomes, with one axis (NO, YES) for each question."""
    weights: Floats

    @property
    def belief(self) -> float:
        return float(self.forecasts[0, 0])

    def expected_share(self, terms: Terms, report: float) -> float:
        """A NaN report is a skip."""
        forecasts = self.forecasts.copy()
        forecasts[0, 0] = report
        panel = replace(load_panel(forecasts, np.zeros(len(forecasts))), importance=self.weights)
        shares = [
            terms.expected_shares(replace(panel, outcomes=np.array(outcomes)))[0]
            for outcomes in np.ndindex(self.joint.shape)
        ]
        return float(self.joint.ravel() @ shares)

    def best_lie(self, terms: Terms) -> Best:
        rivals = self.forecasts[0, 1:]
        best = best_report(lambda report: self.expected_share(terms, report), self.belief, rivals[~np.isnan(rivals)])
        return Best(float(best.report), best.gain) if best.gain > ROUNDING else Best(self.belief, 0.0)

    def gain_from_skipping(self, terms: Terms) -> float:
        gain = self.expected_share(terms, np.nan) - self.expected_share(terms, self.belief)
        return gain if gain > ROUNDING else 0.0


def check_prize(
    method: str,
    *,
    rate: float | None = None,
    rule: str | Rule | LossFunction | None = None,
    belief: float | None = None,
    rivals: Sequence[float] | None = None,
    questions: int | None = None,
    beliefs: str | None = None,
    seed: int = 0,
) -> Verdict:
    """Look for a report, or a skip, that raises a forecaster's expected share of the purse above honesty's.

    Small contests are tried first, and the largest gain at the first size that has one is returned.

    Args:
        method: As for `prize`, and so are `rate` and `rule`.
        belief: Fix the forecaster's belief on the question at issue.
        rivals: Fix the rivals' forecasts on it.
        questions: Fix the number of questions.
        beliefs: Whether the questions are "independent", "correlated" or "any". By default "any", except under
            "i-elf" and "softmax", whose guarantees are for independent questions.
        seed: For the contests that are tried.

    >>> verdict = check_prize("top", belief=0.7, rivals=[0.7], questions=1)
    >>> verdict.truthful, verdict.best_report > 0.7, round(verdict.gain, 3)
    (False, True, 0.2)
    """
    terms = terms_of(method, rule, rate)
    beliefs = beliefs or ("independent" if terms.method.needs_independence else "any")
    kinds = choose("kind of beliefs", beliefs, BELIEFS)
    _check_situation(belief, rivals, questions, beliefs, seed)
    sizes = {questions: USUAL_SIZES.get(questions, 4)} if questions else dict(USUAL_SIZES)
    if beliefs == "correlated":
        sizes.pop(1, None)
    tried: list[Contest] = []
    for size, count in sizes.items():
        count = 1 if size == 1 and belief is not None and rivals is not None else count
        batch = list(contests(size, count, kinds, seed, belief, rivals))
        tried += batch
        with compiling(False):
            if verdict := _worst(terms, batch, _searched(tried, beliefs)):
                return verdict
    story = (f"Promised for {method}: {terms.guarantee}",)
    return Verdict(True, tried[0].belief, tried[0].belief, 0.0, _searched(tried, beliefs), story)


def contests(
    size: int,
    count: int,
    kinds: Sequence[bool],
    seed: int,
    belief: float | None = None,
    rivals: Sequence[float] | None = None,
) -> Iterator[Contest]:
    """Seeded contests that take turns at `kinds`, which say whether beliefs are correlated."""
    random = np.random.default_rng([seed, size])
    for number in range(count):
        crowd = 1 + (number % 3 + 1 if rivals is None else len(rivals))
        forecasts = random.integers(1, 20, (size, crowd)) / 20
        if number % 4 >= 2:  # rivals who nearly agree, as real ones do, and who sometimes skip
            forecasts[:, 1:] = forecasts[:, :1] + random.integers(-1, 2, (size, crowd - 1)) / 20
            forecasts[:, 2:][random.random((size, crowd - 2)) < 0.3] = np.nan
        forecasts[0, 0] = forecasts[0, 0] if belief is None else belief
        forecasts[0, 1:] = forecasts[0, 1:].round(2) if rivals is None else rivals
        weights = np.append(1.0, random.choice([1.0, 1.0, 0.5], size - 1))
        joint = _joint(forecasts[:, 0], kinds[number % len(kinds)], random.random(size) < 0.5)
        yield Contest(forecasts, joint, weights)


def _joint(beliefs: Floats, correlated: bool, opposed: Any) -> Floats:
    """When `correlated`, one uniform number settles every question, the `opposed` ones the other way round."""
    joint = np.empty((2,) * len(beliefs))
    for outcomes in product((0, 1), repeat=len(beliefs)):
        chances = np.where(outcomes, beliefs, 1 - beliefs)
        from_below = np.not_equal(outcomes, opposed)
        overlap = chances.min(initial=1, where=from_below) + chances.min(initial=1, where=~from_below) - 1
        joint[outcomes] = max(overlap, 0) if correlated else chances.prod()
    return joint


def _worst(terms: Terms, batch: list[Contest], searched: str) -> Verdict | None:
    """A false report tells more than a skip, so a skip is returned only where no report gains."""
    lie, contest = max(((contest.best_lie(terms), contest) for contest in batch), key=lambda pair: pair[0].gain)
    report, gain = (lie.report, lie.gain) if lie.gain else (None, 0.0)
    if not gain:
        gain, contest = max(((each.gain_from_skipping(terms), each) for each in batch), key=lambda pair: pair[0])
    if not gain:
        return None
    return Verdict(False, contest.belief, report, gain, searched, _story(terms, contest, gain), _scenario(contest))


def _story(terms: Terms, contest: Contest, gain: float) -> tuple[str, ...]:
    story = []
    for number, (row, weight) in enumerate(zip(contest.forecasts.tolist(), contest.weights, strict=True), 1):
        rivals = ", ".join("nothing" if report != report else spoken(report) for report in row[1:])
        story.append(f"Question {number}, weight {weight:g}: you believe {spoken(row[0])}; rivals say {rivals}.")
    if len(contest.forecasts) > 1:
        independent = np.allclose(contest.joint, _joint(contest.forecasts[:, 0], False, False))
        story.append(f"You take them to be {'independent' if independent else 'correlated'}, and lie on the first.")
    honest = contest.expected_share(terms, contest.belief)
    story.append(f"Your expected share of the purse rises from {honest:.4%} to {honest + gain:.4%}.")
    if terms.method.name == "softmax":
        story.append(f"Promised at rate {terms.rate:g}: {terms.guarantee}")
    return tuple(story)


def _scenario(contest: Contest) -> dict[str, Any]:
    return {
        "forecasts": [[None if report != report else report for report in row] for row in contest.forecasts.tolist()],
        "weights": contest.weights.tolist(),
        "outcomes": [list(outcomes) for outcomes in np.ndindex(contest.joint.shape)],
        "chances": contest.joint.ravel().tolist(),
    }


def _searched(tried: list[Contest], beliefs: str) -> str:
    most = len(tried[-1].forecasts)
    kinds = "independent and correlated" if beliefs == "any" else beliefs
    size = "one yes/no question" if most == 1 else f"up to {most} yes/no questions, {kinds}"
    return f"Contests searched: {len(tried)}, of {size}, with exact expectations over every outcome."


def _check_situation(
    belief: float | None, rivals: Sequence[float] | None, questions: int | None, beliefs: str, seed: int
) -> None:
    if belief is not None:
        check_chances(as_floats(belief, "belief"), "belief")
    if rivals is not None:
        check_chances(as_floats(rivals, "rivals"), "rivals")
        if not 1 <= len(rivals) <= MOST_RIVALS:
            raise InputError(f"There are {len(rivals)} rivals. Give from 1 to {MOST_RIVALS}.")
    fewest = 2 if beliefs == "correlated" else 1
    if questions is not None and not fewest <= questions <= MOST_QUESTIONS:
        raise InputError(f"The number of questions is {questions}. Give from {fewest} to {MOST_QUESTIONS}.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")
