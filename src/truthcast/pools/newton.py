"""Online logistic regression by Newton steps, from a Gaussian prior.

The model is one flat array: coefficients, the gradient gathered at this instant, and the coefficients'
covariance. Coefficients move only in `step`, so questions that resolve together count alike in any order.
"""

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel

SIZE = 5
"""How many features there are. A constant, so that the compiler unrolls every loop."""
GRADIENT, SCRATCH, PRIOR_VARIANCE, COVARIANCE = SIZE, 2 * SIZE, 3 * SIZE, 4 * SIZE
MODEL_SIZE = COVARIANCE + SIZE * SIZE
WANDER = 1e-4
"""The share of its prior variance that a coefficient regains at each step, so that it can follow a change."""


def start_model(means: Floats, deviations: Floats) -> Floats:
    variances = deviations**2
    return np.concatenate([means, np.zeros(2 * SIZE), variances, np.diag(variances).ravel()])


@kernel
def dot(numbers: Floats, start: int, other: Floats, other_start: int) -> float:
    """The inner product of the SIZE numbers at each start."""
    total = 0.0
    for feature in range(SIZE):
        total += numbers[start + feature] * other[other_start + feature]
    return total


@kernel
def observe(model: Floats, features: Floats, start: int, error: float, curvature: float) -> None:
    """Add `error`·x to the gradient and `curvature`·xxᵀ to the precision, by Sherman and Morrison's formula."""
    for row in range(SIZE):
        model[GRADIENT + row] += error * features[start + row]
        model[SCRATCH + row] = dot(model, COVARIANCE + row * SIZE, features, start)
    gain = curvature / (1 + curvature * dot(model, SCRATCH, features, start))
    for row in range(SIZE):
        scaled = gain * model[SCRATCH + row]
        for column in range(SIZE):
            model[COVARIANCE + row * SIZE + column] -= scaled * model[SCRATCH + column]


@kernel
def step(model: Floats) -> None:
    """Move the coefficients by everything observed since the last step."""
    for row in range(SIZE):
        model[row] += dot(model, COVARIANCE + row * SIZE, model, GRADIENT)
    for row in range(SIZE):
        model[GRADIENT + row] = 0.0
        diagonal = COVARIANCE + row * (SIZE + 1)
        model[diagonal] += WANDER * max(model[PRIOR_VARIANCE + row] - model[diagonal], 0.0)
