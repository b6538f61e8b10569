"""Measure the drift α by experiment: nudge each published value at random, and see how far outcomes follow."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.performative.arguments import number, numbers

LEAST_NUDGED = 30
LEAST_SPREAD = 1e-4
FULLEST_NUDGE = 0.25
"""Halfway from ½ to 0 or 1: `randomise` moves no consensus further."""
IMPLAUSIBLE = 4.0
"""A z-score that random nudges pass about once in 15,000 experiments."""
ROUNDED = 0.011
"""How far rounding to whole percent can move a published value and its nudge."""
WHY_RANDOMISE = (
    "Outcomes follow a good forecast whether or not it moves them, so only a random nudge to the published value "
    "can tell the two apart. Draw the nudges with `truthcast performative randomise` before publishing."
)


class Randomised(NamedTuple):
    published: Floats
    nudge: Floats


@dataclass(frozen=True)
class Estimate:
    """α and its interval are not held to [0, 1]: below 0, forecasts defeat themselves."""

    alpha: float
    low: float
    high: float
    level: float
    standard_error: float
    questions: int
    notes: tuple[str, ...] = ()

    def questions_needed(self, margin: float) -> int:
        """How many questions like these, in all, would narrow the interval to ± `margin`."""
        return _needed(margin, self.standard_error * math.sqrt(self.questions), self.level)


def randomise(consensus: ArrayLike, spread: float = 0.05, *, seed: int | None = None) -> Randomised:
    """Move each consensus up or down by `spread` on a fair coin, but at most halfway to 0 or 1.

    Leave `seed` out in a real experiment: nobody must be able to foresee the nudges.
    """
    centres, spread = numbers("consensus", consensus), number("spread", spread, LEAST_SPREAD, 0.5)
    if seed is not None and seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number, 0 or more.")
    coins = np.random.default_rng(seed).choice([-1.0, 1.0], centres.shape)
    nudges = coins * np.minimum(spread, np.minimum(centres, 1 - centres) / 2)
    return Randomised(centres + nudges, nudges)


def questions_needed(margin: float, *, spread: float = 0.05, level: float = 0.95) -> int:
    """How many questions, each nudged by ± `spread`, give α to ± `margin` if outcomes are as uncertain as a coin.

    >>> questions_needed(0.2, spread=0.05)
    9604
    >>> questions_needed(0.1, spread=0.5), questions_needed(0.1, spread=0.25)
    (1537, 1537)
    """
    return _needed(margin, 0.5 / min(number("spread", spread, LEAST_SPREAD, 0.5), FULLEST_NUDGE), level)


def estimate_drift(
    outcome: ArrayLike,
    published: ArrayLike,
    nudge: ArrayLike | None = None,
    *,
    consensus: ArrayLike | None = None,
    level: float = 0.95,
) -> Estimate:
    """α, by instrumental variables: the nudge instruments the published value, and the consensus is a control.

    Args:
        outcome: 1 or 0 for each question.
        published: The probability that was shown.
        nudge: The amount that was drawn at random and added to it.
        consensus: The value before the nudge. By default `published - nudge`, so give it if you clipped the sum.
        level: The interval's confidence.

    Raises:
        InputError: If the published value was not randomised, as far as the data can show.
    """
    if nudge is None:
        raise InputError(f"α cannot be estimated without the random nudge given to each question. {WHY_RANDOMISE}")
    outcomes, shown, nudges, centres = _columns(outcome, published, nudge, consensus)
    _check_randomised(nudges, centres)
    if np.ptp(outcomes) == 0:
        raise InputError("Every outcome is the same, so nothing shows how they respond. Wait for more to resolve.")
    alpha, error = _instrumented(outcomes, shown, nudges, centres)
    margin = _quantile(level) * error
    return Estimate(alpha, alpha - margin, alpha + margin, level, error, len(outcomes))


def _columns(
    outcome: ArrayLike, published: ArrayLike, nudge: ArrayLike, consensus: ArrayLike | None
) -> tuple[Floats, Floats, Floats, Floats]:
    outcomes, shown = numbers("outcome", outcome), numbers("published value", published)
    nudges = numbers("nudge", nudge, -1, 1)
    centres = None if consensus is None else numbers("consensus", consensus)
    shapes = [column.shape for column in (outcomes, shown, nudges, centres) if column is not None]
    if outcomes.ndim != 1 or len(set(shapes)) > 1:
        raise InputError(f"The columns have the shapes {shapes}. Give each one number for every question.")
    if (between := np.flatnonzero(outcomes % 1)).size:
        raise InputError(f"The outcome at position {between[0]} is {outcomes[between[0]]:g}. Give 1 or 0.")
    if centres is None:
        centres = numbers("published value less its nudge", shown - nudges, -ROUNDED, 1 + ROUNDED)
    return outcomes, shown, nudges, centres.round(12)


def _check_randomised(nudges: Floats, centres: Floats) -> None:
    """Refuse nudges that are too few, or that the consensus predicts, by a trend or by any smooth rule."""
    if len(nudges) > 1 and np.ptp(nudges) < LEAST_SPREAD:
        raise InputError(f"The nudge does not vary, so α cannot be estimated. {WHY_RANDOMISE}")
    if np.count_nonzero(nudges) < LEAST_NUDGED:
        raise InputError(
            f"An interval for α needs {LEAST_NUDGED} nudged questions with outcomes, and there are "
            f"{np.count_nonzero(nudges)}. `truthcast performative sample-size` says how many a useful one takes."
        )
    centred = nudges - nudges.mean()
    # Shuffled first, so that the order of the rows says nothing where the consensus is equal.
    order = np.random.default_rng(0).permutation(len(nudges))
    in_order = centred[order[np.argsort(centres[order], kind="stable")]]
    trend = centred * (centres - centres.mean())
    for products in (trend, in_order[1:] * in_order[:-1]):
        if abs(products.sum()) > IMPLAUSIBLE * math.sqrt(products @ products):
            raise InputError(
                "The nudges can be predicted from the consensus, so they are not random and α cannot be estimated. "
                "If you clipped them, give each nudge as it was drawn, and the consensus too. " + WHY_RANDOMISE
            )


def _instrumented(outcomes: Floats, shown: Floats, nudges: Floats, centres: Floats) -> tuple[float, float]:
    """The slope and its HC3 standard error, which allows for each outcome's having its own variance."""
    controls = [np.ones_like(centres), centres] if np.ptp(centres) > 1e-9 else [np.ones_like(centres)]
    basis = np.linalg.qr(np.column_stack(controls)).Q
    outcome, published, nudge = (column - basis @ (basis.T @ column) for column in (outcomes, shown, nudges))
    strength = nudge @ published
    if strength <= 0.3 * np.linalg.norm(nudge) * np.linalg.norm(published) or published.std() < LEAST_SPREAD / 10:
        raise InputError(
            "The published values hardly follow the nudges, so α cannot be estimated. "
            "Give as published the value that was shown, with its nudge in it."
        )
    alpha = nudge @ outcome / strength
    leverage = (basis**2).sum(axis=1) + nudge**2 / (nudge @ nudge)
    residuals = (outcome - alpha * published) / np.maximum(1 - leverage, 1e-6)
    return float(alpha), float(np.linalg.norm(nudge * residuals) / strength)


def _quantile(level: float) -> float:
    return NormalDist().inv_cdf((1 + number("confidence level", level, 0.5, 0.9999)) / 2)


def _needed(margin: float, deviation: float, level: float) -> int:
    questions = (_quantile(level) * deviation / number("margin", margin, 1e-6, 1)) ** 2
    return max(LEAST_NUDGED, math.ceil(questions))
