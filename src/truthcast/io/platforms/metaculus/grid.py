"""Metaculus's numeric, discrete and date questions, whose forecasts are a CDF on a grid."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.io.platforms.bins import bin_names

DAY = 86_400
POINT = re.compile(r"(?<![\w.])-?[0-9][^,'\")\]]*")
"""A number or a date in a list, which Python may have written as `np.float64(1.5)`."""
ON_AN_EDGE = 1e-10
"""In bins. An outcome this close above an edge is on it, and falls in the lower bin, as on the site."""


class Grid(NamedTuple):
    """The points at which a question's CDF is given. Dates are seconds since 1970."""

    edges: Floats
    is_date: bool

    def options(self) -> tuple[str, ...]:
        """The bins, with their edges written as briefly as tells them apart."""
        narrowest = np.diff(self.edges).min()
        if self.is_date:
            form = "%Y-%m-%d" if narrowest >= DAY else "%Y-%m-%d %H:%M:%S"
            names = [f"{datetime.fromtimestamp(edge, UTC):{form}}" for edge in self.edges]
        else:
            decimals = max(2 - math.floor(math.log10(narrowest)), 0)  # three digits of a bin's width
            names = [np.format_float_positional(edge + 0.0, trim="-") for edge in self.edges.round(decimals)]
        return bin_names(names, lowest="below")

    def bin_of(self, value: float) -> int:
        """The first and the last bin lie beyond the bounds."""
        if value < self.edges[0]:
            return 0
        if value > self.edges[-1]:
            return len(self.edges)
        return max(math.ceil(np.interp(value, self.edges, np.arange(len(self.edges))) - ON_AN_EDGE), 1)


def read_grid(question: Mapping[str, Any], points: int) -> Grid:
    """Raises ValueError if the question's bounds make no grid.

    The analysts' table marks a logarithmic grid with a `zero_point`. The export lists the grid's points, though it
    cuts dates to days, and lists 201 even for a discrete question.
    """
    is_date = question["type"] == "date"
    listed = np.array([_position(text) for text in POINT.findall(question["grid"] or "")])
    low, high, zero = question["low"], question["high"], question["zero_point"]
    if low is None or high is None:
        low, high = listed[[0, -1]] if len(listed) else (math.nan, math.nan)
    steps = np.linspace(0, 1, points)
    if zero is not None:
        if (low - zero) * (high - zero) <= 0 or low == high:
            raise ValueError
        ratio = (high - zero) / (low - zero)
        steps = (ratio**steps - 1) / (ratio - 1)
    edges = np.append(low + (high - low) * steps[:-1], high)
    if len(listed):
        stated = np.interp(np.linspace(0, 1, points), np.linspace(0, 1, len(listed)), listed)
        if np.abs(stated - edges).max() > max((high - low) / points / 100, DAY * is_date):
            edges = _spread_out(stated) if is_date else stated
    if points < 2 or not (np.diff(edges) > is_date).all():
        raise ValueError
    return Grid(edges, is_date)


def _spread_out(days: Floats) -> Floats:
    """Points that were cut to one day share that day evenly."""
    _, first, day, count = np.unique(days, return_index=True, return_inverse=True, return_counts=True)
    spread: Floats = days + DAY * (np.arange(len(days)) - first[day]) / count[day]
    return spread


def _position(text: str) -> float:
    """A number, or a date as seconds since 1970."""
    if text[4:5] == text[7:8] == "-":
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return float(text)
