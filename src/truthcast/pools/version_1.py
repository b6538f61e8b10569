"""The calibrated pool as version 1 of a saved stream holds it: one flat array, with five features."""

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.pools.base import Pool
from truthcast.pools.calibrated import Calibrated, places_for
from truthcast.pools.features import SIZE
from truthcast.pools.guard import worst_excess, yes_no_excess

_FEATURES = 5
"""They are the first of today's. The others start from their priors."""
_GUARD = ("gained", "at_risk", "waiting", "resolved", "just_resolved", "most_waiting")


def pool_from_version_1(fresh: Pool, saved: Floats) -> Pool:
    """The pool, with all that it had learned. Only the calibrated pool had learned anything."""
    if not isinstance(fresh, Calibrated):
        return fresh
    lengths = (_FEATURES, _FEATURES, 2 * _FEATURES, _FEATURES**2, len(_GUARD), 1)
    coefficients, gradient, _, covariance, guard, (instant,), errors = np.split(saved, np.cumsum(lengths))
    pool = Calibrated.start()
    model = pool.model
    model.coefficients[:_FEATURES], model.gradient[:_FEATURES] = coefficients, gradient
    precision = np.linalg.inv(covariance.reshape(_FEATURES, _FEATURES))
    model.precision.reshape(SIZE, SIZE)[:_FEATURES, :_FEATURES] = np.tril(precision)
    model.instants["total"] = instant
    for name, value in zip(_GUARD, guard, strict=True):
        pool.guard[name] = value
    pool.errors["mean"], counts, pool.errors["instant"] = errors.reshape(-1, 3).T
    pool.errors["weight"] += counts
    return pool


def features_from_version_1(pool: Pool, saved: list[float], consensus: list[float]) -> list[float]:
    """The `features` of a question that had closed with this consensus, and had not resolved."""
    if not isinstance(pool, Calibrated):
        return saved
    width = len(consensus)
    features, at, mean = np.zeros(Calibrated.features * width), places_for(width), np.array(saved[:width])
    features[: at.mean].reshape(width, SIZE)[:, :_FEATURES] = np.reshape(saved[2 * width :], (width, _FEATURES))
    features[at.mean : at.chances] = mean
    features[at.instant] = -1  # so that the model's chances are worked out afresh
    if width == 1:
        features[at.risk] = yes_no_excess(consensus[0], mean[0], int(consensus[0] < mean[0]))
    else:
        features[at.risk] = worst_excess(np.array(consensus), mean, ordered=False)
    return features.tolist()
