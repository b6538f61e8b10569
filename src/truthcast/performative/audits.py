"""The chance of failing an audit: a Bregman divergence D(report, belief)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from truthcast.errors import InputError
from truthcast.performative.arguments import elementwise, number


class Audit:
    """The chance of failing an audit, which grows as the report departs from the belief."""

    def divergence(self, report: Any, belief: Any) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Squared(Audit):
    """D = (q / 2)·(report − belief)². It is a probability for q up to 2."""

    q: float = 2.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "q", number("audit's q", self.q, 0, 2))

    def divergence(self, report: Any, belief: Any) -> Any:
        return self.q / 2 * (report - belief) ** 2


@dataclass(frozen=True)
class Bregman(Audit):
    """D = F(report) − F(belief) − F′(belief)·(report − belief), for a convex `potential` F and its `derivative`.

    >>> float(Bregman(lambda x: x**2, lambda x: 2 * x).divergence(0.75, 0.25))
    0.25
    """

    potential: Callable[[Any], Any]
    derivative: Callable[[Any], Any]

    def __post_init__(self) -> None:
        points = np.linspace(0.01, 0.99, 99)
        # Each tangent lies below a convex function on both sides, and only if its slope is right.
        sides = self.divergence(points + np.array([[-1e-2 / 2], [-1e-5], [1e-5], [1e-2 / 2]]), points)
        wrong = (sides < -1e-13 * np.abs(elementwise("potential", self.potential, points)).max()).any(axis=0)
        if wrong.any():
            raise InputError(
                f"Your audit's divergence is negative near {points[wrong][0]:g}. "
                "Give a convex potential, and that potential's own derivative."
            )

    def divergence(self, report: Any, belief: Any) -> Any:
        at_report, at_belief = (_finite("potential", self.potential, point) for point in (report, belief))
        return at_report - at_belief - _finite("derivative", self.derivative, belief) * (report - belief)


def _finite(kind: str, function: Callable[[Any], Any], points: Any) -> Any:
    values = elementwise(f"audit's {kind}", function, points)
    wrong = ~np.isfinite(values)
    if wrong.any():
        raise InputError(
            f"Your audit's {kind} is {values[wrong][0]} at {np.asarray(points)[wrong][0]:g}. "
            "Make it finite there, or keep the beliefs and the `bounds` on reports away from that point."
        )
    return values


SQUARED = Squared()
