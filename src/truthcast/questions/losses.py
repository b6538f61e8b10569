"""The loss on each kind of question, as compiled code sees it. Every loss lies in [0, 1], and lower is better.

Yes/no and multiple-choice questions are scored by the contest's rule. Ordered options and numbers lie along an
axis, on which a near miss should beat a far one, so each has a loss of its own.
"""

import math
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast._runtime.portable import ln

if TYPE_CHECKING:
    from truthcast.scoring.rules import Rule

CHANCES = 0
ORDERED_CHANCES = 1
NUMBERS = 2

TAIL = 0.05
"""The part of the axis that lies beyond each end of a question's range."""
_TAIL_SLOPE = 18.0
"""(1 − 2·TAIL) / TAIL, so that the axis has no kink at either end."""


class Shape(NamedTuple):
    """A kind of question, reduced to numbers."""

    form: int
    """CHANCES, ORDERED_CHANCES or NUMBERS."""
    width: int
    """How many numbers make one forecast."""
    levels: Floats
    low: float
    high: float
    """NaN unless the question is a number with a range."""
    log: bool

    @kernel
    def with_range(self, low: float, high: float) -> "Shape":
        return Shape(self.form, self.width, self.levels, low, high, self.log)


class Shapes(NamedTuple):
    """The shapes of many questions. Question q has the kind `codes[q]`, which indexes the other arrays."""

    codes: Ints
    forms: Ints
    widths: Ints
    level_starts: Ints
    levels: Floats
    lows: Floats
    highs: Floats
    logs: Ints

    @kernel
    def shape_of(self, number: int) -> Shape:
        return self.any_shape_of(number)

    @kernel
    def any_shape_of(self, number: int) -> Shape:
        """For subclasses, since compiled code has no `super`."""
        code = self.codes[number]
        levels = self.levels[self.level_starts[code] : self.level_starts[code + 1]]
        return Shape(
            self.forms[code], self.widths[code], levels, self.lows[code], self.highs[code], self.logs[code] != 0
        )


class YesNoShape(Shape):
    fixed_fields: ClassVar = {"form": CHANCES, "width": 1}

    @kernel
    def with_range(self, low: float, high: float) -> Shape:
        return self


class YesNoShapes(Shapes):
    """For when every question is yes/no, so that nothing is compiled for the other kinds."""

    @kernel
    def shape_of(self, number: int) -> Shape:
        return YesNoShape(CHANCES, 1, self.levels, math.nan, math.nan, False)


class NumberShape(Shape):
    fixed_fields: ClassVar = {"form": NUMBERS}

    @kernel
    def with_range(self, low: float, high: float) -> Shape:
        return NumberShape(NUMBERS, self.width, self.levels, low, high, self.log)


class NumberShapes(Shapes):
    """For when every question is a number or a date, so that nothing is compiled for chances."""

    @kernel
    def shape_of(self, number: int) -> Shape:
        _, width, levels, low, high, log = self.any_shape_of(number)
        return NumberShape(NUMBERS, width, levels, low, high, log)


@kernel
def losses_of(rule: "Rule", shape: Shape, forecasts: Floats, outcome: float, losses: Floats) -> None:
    """Fill `losses` from the first `len(losses)` forecasts on one question. A withdrawal (NaN) gets NaN."""
    if shape.form == CHANCES:
        rule.score(forecasts, shape.width, int(outcome), losses)
    else:
        rule.score_along_axis(shape, forecasts, outcome, losses)


@kernel
def losses_along_axis(shape: Shape, forecasts: Floats, outcome: float, losses: Floats) -> None:
    width = shape.width
    if shape.form == NUMBERS:
        _quantile_losses(shape, forecasts, outcome, losses)
    else:
        for seat in range(len(losses)):
            losses[seat] = ranked_probability_loss(forecasts[seat * width : (seat + 1) * width], outcome)


@kernel
def ranked_probability_loss(chances: Floats, outcome: float) -> float:
    """Σ (chance of an option or one below − 1[the outcome is at or below it])² / (options − 1)."""
    cumulative = total = 0.0
    for option in range(len(chances) - 1):
        cumulative += chances[option]
        gap = cumulative - (outcome <= option)
        total += gap * gap
    return total / (len(chances) - 1)


@kernel
def quantile_loss(level: Any, value: Any, outcome: Any) -> Any:
    """(1[outcome ≤ value] − level)(value − outcome), in the units of the values. Takes arrays too."""
    return ((outcome <= value) - level) * (value - outcome)


@kernel
def _quantile_losses(shape: Shape, forecasts: Floats, outcome: float, losses: Floats) -> None:
    """The quantile losses on the bounded axis, divided by the most that they could add up to."""
    width, levels, log = shape.width, shape.levels, shape.log
    low = on_scale(shape.low, log)
    span = on_scale(shape.high, log) - low
    # A range taken from a unanimous crowd is empty. Every value then lands in one place, and nobody is ahead.
    per_unit = 1 / span if span > 0 else 0.0
    below = 0.0
    for level in range(width):
        below += levels[level]
    worst, happened = max(below, width - below), _bounded((on_scale(outcome, log) - low) * per_unit)
    for seat in range(len(losses)):
        total = 0.0
        for level in range(width):
            value = _bounded((on_scale(forecasts[seat * width + level], log) - low) * per_unit)
            total += quantile_loss(levels[level], value, happened)
        losses[seat] = total / worst


@kernel
def on_scale(value: float, log: bool) -> float:
    """The value itself, or on a log axis ln(1 + value), mirrored below 0."""
    if not log:
        return value
    return ln(1 + value) if value >= 0 else -ln(1 - value)


@kernel
def _bounded(place: float) -> float:
    """Squeeze the whole line into (0, 1). The range, from place 0 to place 1, is only rescaled."""
    if place > 1:
        return 1 - TAIL / (1 + _TAIL_SLOPE * (place - 1))
    if place < 0:
        return TAIL / (1 - _TAIL_SLOPE * place)
    return TAIL + (1 - 2 * TAIL) * place
