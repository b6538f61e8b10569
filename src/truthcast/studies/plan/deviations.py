"""Shares under softmax, top and squared, for many contests at once and every lone deviation in each.

`honest` is each forecaster's total loss, contests × forecasters. `tried` has one more axis, of other totals.
Each function gives the share that a forecaster would get with a tried total while the rest stayed honest, in time
near the size of `tried`. Paying each of those contests with `prize` would take a factor of the forecasters longer.
"""

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.studies.plan.crowd import chance_of

LEVEL = 1e-12
"""A sum of squared scores this small is rounding, and everyone is level."""


def softmax_shares(honest: Floats, tried: Floats, rate: float) -> Floats:
    leader = np.arange(honest.shape[1]) == honest.argmin(axis=1, keepdims=True)
    everyone = _log_sum(-rate * honest)
    # The leader may hold so nearly everything that subtraction would lose the others.
    own_share = np.exp(-rate * honest - everyone) * ~leader
    others = np.where(leader, _log_sum(np.where(leader, -np.inf, -rate * honest)), everyone + np.log(1 - own_share))
    return chance_of(-rate * tried - others[..., None])  # type: ignore[no-any-return]


def _log_sum(logs: Floats) -> Floats:
    highest = logs.max(axis=1, keepdims=True)
    return highest + np.log(np.exp(logs - highest).sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def top_shares(honest: Floats, tried: Floats) -> Floats:
    first, second = np.partition(honest, 1, axis=1).T[:2, :, None]
    to_beat = np.where(honest == first, second, first)
    on_first, on_second = ((honest == total).sum(axis=1, keepdims=True) for total in (first, second))
    rivals_level = np.where(honest == first, on_second, on_first) - (honest == to_beat)
    level, ahead = tried == to_beat[..., None], tried < to_beat[..., None]
    shares: Floats = ahead + level / (1 + rivals_level[..., None])
    return shares


def squared_shares(honest: Floats, tried: Floats) -> Floats:
    """Totals are of the log loss. What one forecaster loses is spread over the others' peer scores."""
    count = honest.shape[1]
    peer = (honest.mean(axis=1, keepdims=True) - honest) * (count / (count - 1))
    lost = tried - honest[..., None]
    own, lift = np.maximum(peer[..., None] - lost, 0) ** 2, lost / (count - 1)
    others = np.maximum(_sum_of_squares(peer, lift) - np.maximum(peer[..., None] + lift, 0) ** 2, 0)
    shares: Floats = np.divide(own, own + others, out=np.full_like(own, 1 / count), where=own + others > LEVEL)
    return shares


def _sum_of_squares(scores: Floats, lift: Floats) -> Floats:
    """Σⱼ max(scoreⱼ + lift, 0)², from running sums over the scores in falling order."""
    falling = -np.sort(-scores)
    above = np.array([np.searchsorted(-row, lifts) for row, lifts in zip(falling, lift, strict=True)])
    padded, rows = np.pad(falling, [(0, 0), (1, 0)]), np.arange(len(scores))[:, None, None]
    total, squares = padded.cumsum(axis=1)[rows, above], (padded**2).cumsum(axis=1)[rows, above]
    return squares + lift * (2 * total + lift * above)  # type: ignore[no-any-return]
