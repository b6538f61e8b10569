"""A few coefficients, learned online by Newton steps from a Gaussian prior.

Each resolved question adds to a gradient and to the coefficients' precision. The coefficients move only between
instants, so questions that resolve together count alike in any order.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, scalars

MEMORY = 1000
"""About how many instants of evidence count, so that the coefficients can follow a change in the crowd."""
PATIENCE = 100
LONGEST_WAIT = 32
"""One more instant changes little after many. So after n instants a step waits for n / PATIENCE, up to this."""
SWEEPS = 3


class Prior(NamedTuple):
    """What a coefficient is taken to be before any question has resolved."""

    mean: float
    deviation: float


class Regression(NamedTuple):
    """Features are the `size` numbers from `start`. Given as a constant, `size` lets the compiler unroll the loops."""

    coefficients: Floats
    gradient: Floats
    """What has been observed and has not yet moved the coefficients."""
    precision: Floats
    """A symmetric matrix, row after row. Only the lower triangle is kept up."""
    prior_precision: Floats
    instants: Scalars
    """How many instants have taught it something: in all, and since the last step."""

    @classmethod
    def start(cls, priors: Iterable[Prior]) -> Self:
        means, deviations = np.array(list(priors), np.float64).T
        precision = deviations**-2
        return cls(means.copy(), 0 * precision, np.diag(precision).ravel(), precision, scalars(total=0, waiting=0))

    @kernel
    def weighted_sum(self, features: Floats | tuple[float, ...], start: int, size: int) -> float:
        coefficients, total = self.coefficients, 0.0
        for row in range(size):
            total += coefficients[row] * features[start + row]
        return total

    @kernel
    def observe_features(self, features: Floats, start: int, size: int, error: float, curvature: float) -> None:
        """Add `error`·x to the gradient and `curvature`·xxᵀ to the precision, for the features x."""
        gradient, precision = self.gradient, self.precision
        for row in range(size):
            gradient[row] += error * features[start + row]
            scaled = curvature * features[start + row]
            for column in range(row + 1):
                precision[row * size + column] += scaled * features[start + column]

    @kernel
    def take_step(self) -> None:
        """End an instant at which something was observed."""
        instants, gradient, precision, size = self.instants, self.gradient, self.precision, len(self.gradient)
        instants["total"] += 1
        instants["waiting"] += 1
        if instants["waiting"] < min(instants["total"] / PATIENCE, LONGEST_WAIT):
            return
        # Solve precision · step = gradient by Gauss and Seidel's method. What it leaves unsolved stays in the
        # gradient for the next step, so a few sweeps are enough.
        for _ in range(SWEEPS):
            for row in range(size):
                step = gradient[row] / precision[row * size + row]
                self.coefficients[row] += step
                for column in range(size):
                    gradient[column] -= step * precision[row * size + column if column < row else column * size + row]
        kept = 1 - float(instants["waiting"]) / MEMORY
        for row in range(size):
            for column in range(row + 1):
                precision[row * size + column] *= kept
            precision[row * size + row] += (1 - kept) * self.prior_precision[row]
        instants["waiting"] = 0.0
