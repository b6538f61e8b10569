"""Whether things given a probability of 70% happened 70% of the time."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats, Ints
from truthcast.scoring.intervals import t_quantile

ENOUGH_FOR_TENTHS = 200


class Calibration(NamedTuple):
    """One entry for each band of probability that has any cases."""

    start: Floats
    end: Floats
    cases: Ints
    forecast: Floats
    """The mean probability given."""
    happened: Floats
    """The share that happened, with Wilson's 95% interval in `low` and `high`."""
    low: Floats
    high: Floats

    @classmethod
    def of(cls, probabilities: ArrayLike, happened: ArrayLike) -> Self:
        """Ten equal bands, or five for few cases. A case with NaN on either side is left out.

        >>> bands = Calibration.of([0.1, 0.7, 0.7, 0.7], [0, 1, 1, 0])
        >>> bands.cases, bands.happened.round(2)
        (array([1, 3]), array([0.  , 0.67]))
        """
        given, outcomes = np.asarray(probabilities, float), np.asarray(happened, float)
        known = ~np.isnan(given + outcomes)
        given, outcomes = given[known], outcomes[known]
        count = 10 if len(given) >= ENOUGH_FOR_TENTHS else 5
        bands = np.minimum((given * count).astype(int), count - 1)
        used = np.flatnonzero(np.bincount(bands))
        cases = np.bincount(bands)[used]
        forecast, share = (np.bincount(bands, values)[used] / cases for values in (given, outcomes))
        return cls(used / count, (used + 1) / count, cases, forecast, share, *_wilson(share, cases))


def _wilson(share: Floats, cases: Ints) -> tuple[Floats, Floats]:
    pull = t_quantile(np.inf) ** 2 / cases
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.maximum((centre - margin) / (1 + pull), 0), np.minimum((centre + margin) / (1 + pull), 1)
