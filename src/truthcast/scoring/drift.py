"""The correction for outcomes that drift towards what was published.

With drift α, the outcome is drawn from the published chances with probability α, and otherwise as it would have
been. Taking away α times the loss expected under the published chances leaves a loss whose expectation depends on
the undisturbed world alone, so steering the published value earns nothing.
"""

from numbers import Real

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.errors import InputError
from truthcast.questions.losses import Shape, losses_of
from truthcast.scoring.rules import Rule


def check_drift(drift: float) -> None:
    if not (isinstance(drift, Real) and 0 <= drift < 1):
        raise InputError(
            f"The drift is {drift!r}. Give a number from 0 up to but not including 1: at 1 the outcome "
            "says nothing about the forecasts, so nothing can be corrected."
        )


@kernel
def correct_for_drift(
    rule: Rule, shape: Shape, forecasts: Floats, published: Floats, drift: float, losses: Floats, spare: Floats
) -> None:
    """Correct `losses` in place, keeping them in [0, 1]. `spare` is scratch of the same length.

    `published` is laid out like one forecast. A number has no published chances, so it cannot be corrected.
    """
    for option in range(max(shape.width, 2)):
        chance = published[option] if shape.width > 1 else published[0] if option else 1 - published[0]
        losses_of(rule, shape, forecasts, float(option), spare)
        for seat in range(len(losses)):
            losses[seat] -= drift * chance * spare[seat]
    for seat in range(len(losses)):
        losses[seat] = (losses[seat] + drift) / (1 + drift)
