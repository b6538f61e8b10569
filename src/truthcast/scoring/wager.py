"""The weighted-score wager of Lambert et al. (2008), as given in Freeman et al., equation (1).

Stake sᵢ pays sᵢ(1 + rᵢ), where the advantage rᵢ = Σ sⱼℓⱼ / Σ sⱼ − ℓᵢ. Payouts sum to the stakes, none is
negative, and under a proper rule a forecaster's expected payout is highest when they report their belief.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import disjoint_kernel, kernel
from truthcast.errors import InputError
from truthcast.questions.chances import as_floats, refuse_first
from truthcast.scoring.losses import loss
from truthcast.scoring.rules import LossFunction, Rule

Amount = TypeVar("Amount", float, Floats)


@kernel
def weighted_mean(weights: Floats, values: Floats) -> float:
    """Σ wx / Σ w, or 0 when there is no weight. With stakes and losses, it is the loss to beat."""
    total = weighted = 0.0
    for seat in range(len(weights)):
        total += weights[seat]
        weighted += weights[seat] * values[seat]
    return weighted / total if total > 0 else 0.0


@kernel
def winnings(stake: Amount, own_loss: Amount, to_beat: float) -> Amount:
    """The payout less the stake."""
    return stake * (to_beat - own_loss)


@disjoint_kernel
def plain_advantages(losses: Floats, advantages: Floats) -> None:
    """What a score adds up: the mean loss of those who answered, all counting alike, less one's own."""
    total = 0.0
    for seat in range(len(losses)):
        total += losses[seat]
    mean = total / len(losses)
    for seat in range(len(losses)):
        advantages[seat] = winnings(1.0, losses[seat], mean)


def weighted_score_wager(
    forecasts: ArrayLike, stakes: ArrayLike, outcome: int, rule: str | Rule | LossFunction = "brier"
) -> Floats:
    """What each forecaster is paid, stake included.

    `forecasts` holds each one's chance of YES, or a row of option probabilities for each.

    >>> weighted_score_wager([0.9, 0.5], [10, 10], outcome=1).round(2)
    array([11.2,  8.8])
    """
    chances, staked = as_floats(forecasts, "forecasts"), as_floats(stakes, "stakes")
    if chances.ndim not in (1, 2) or staked.shape != chances.shape[:1] or np.ndim(outcome):
        raise InputError("Give one forecast and one stake for each forecaster, and a single outcome.")
    refuse_first(~np.isfinite(staked) | (staked < 0), staked, "stakes", "A stake must be 0 or more.")
    losses = loss(rule, chances, outcome, options=chances.ndim == 2)
    payouts: Floats = staked + winnings(staked, losses, weighted_mean(staked, losses))
    return payouts
