"""Where a crowd's numbers lie and how widely, measured by medians so that wild answers change neither."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel

SHORTEST = 1e-200
"""A shorter distance counts as none, since dividing by it could overflow."""


@kernel
def middle_of(levels: Floats) -> tuple[int, int, float]:
    """How to read a median from a forecast: the two places around level 0.5, and the upper one's share.

    >>> middle_of([0.1, 0.5, 0.9]), middle_of([0.25, 0.75]), middle_of([0.9, 0.99])
    ((0, 1, 1.0), (0, 1, 0.5), (0, 0, 1.0))
    """
    upper = 0
    while upper < len(levels) - 1 and levels[upper] < 0.5:
        upper += 1
    if upper == 0 or levels[upper] < 0.5:
        return upper, upper, 1.0
    return upper - 1, upper, (0.5 - levels[upper - 1]) / (levels[upper] - levels[upper - 1])


@kernel
def read_middle(values: Floats, start: int, middle: tuple[int, int, float]) -> float:
    """The median of the forecast that begins at `start`, given `middle_of` its levels."""
    lower, upper, share = middle
    return values[start + upper] - (1 - share) * (values[start + upper] - values[start + lower])  # type: ignore[no-any-return]


@kernel
def survey(
    forecasts: Floats, levels: Floats, weights: Floats, least: float, distances: Floats, room: Floats
) -> tuple[float, float]:
    """The crowd's centre and spread, counting only seats with more than the `least` weight, or all if it is negative.

    The centre is the median of the forecasters' medians. Each one's `distances` is filled in with the mean distance
    of their values from the centre, and the spread is the median of those.
    """
    width, middle, counted = len(levels), middle_of(levels), 0
    for seat in range(len(distances)):
        room[counted] = read_middle(forecasts, seat * width, middle)
        counted += least < 0 or weights[seat] > least
    centre, counted = median(room[:counted]), 0
    for seat in range(len(distances)):
        total, values = 0.0, forecasts[seat * width :]
        for level in range(width):
            total += abs(values[level] - centre)
        room[counted] = distances[seat] = total / width if total > SHORTEST else 0.0
        counted += least < 0 or weights[seat] > least
    return centre, median(room[:counted])


@kernel
def median(values: Floats) -> float:
    """Reorders the values.

    >>> median([5.0, 1.0, 9.0]), median([5.0, 1.0, 9.0, 2.0])
    (5.0, 3.5)
    """
    upper = select(values, len(values) // 2)
    if len(values) % 2:
        return upper
    lower: float = values[0]
    for place in range(1, len(values) // 2):
        lower = max(lower, values[place])
    return 0.5 * (lower + upper)


@kernel
def select(values: Floats, wanted: int) -> float:
    """The value that sorting would put at this place. Moves it there, with smaller ones before it, in linear time."""
    first, last, shuffle = 0, len(values) - 1, 0
    while first < last:
        shuffle = (shuffle * 75 + 40503) & 0xFFFF  # pivots that follow no pattern, so no order of values is slow
        place = first + ((last - first + 1) * shuffle >> 16)
        pivot, below = values[place], first
        values[place] = values[last]
        for place in range(first, last):
            # Always swap, since a branch here would be unpredictable. Ties go to each side in turn.
            value = values[place]
            values[place], values[below] = values[below], value
            below += (value < pivot) | ((value == pivot) & (place & 1))
        values[last], values[below] = values[below], pivot
        if below <= wanted:
            first = below + 1
        if below >= wanted:
            last = below - 1
    return values[wanted]  # type: ignore[no-any-return]
