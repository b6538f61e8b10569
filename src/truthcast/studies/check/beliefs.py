"""What a forecast says of the outcome, and the ways in which a report can depart from it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.questions.kinds import Kind, Number

MOST_SINGLED_OUT = 4
"""How many options or levels are varied one by one. A fixed number keeps the work linear in the options."""


class Belief(NamedTuple):
    """A finite list of outcomes, so that expectations over it are exact."""

    outcomes: Floats
    chances: Floats


def belief_behind(kind: Kind, forecast: Floats, spread: float, points: int = 2) -> Belief:
    """A belief for which `forecast` is an honest report.

    Chances are a belief already. Quantiles leave it open: here each gap between two of them holds its chance on
    `points` evenly spaced outcomes. Each tail reaches as far as the gap beside it suggests, or by `spread` if there
    is none. The upper one goes twice as far, so that a rule which rewards the mean and not the median is caught.

    >>> belief_behind(Number(), np.array([50.0]), spread=8).outcomes
    array([44., 48., 54., 62.])
    """
    if not isinstance(kind, Number):
        chances = forecast if kind.width > 1 else np.array([1 - forecast[0], forecast[0]])
        return Belief(np.arange(len(chances), dtype=float), chances)
    levels = np.array([0.0, *kind.levels, 1.0])
    gaps, below, above = np.diff(levels), spread, spread
    if kind.width > 1:
        slopes = np.diff(forecast) / gaps[1:-1]
        below, above = slopes[0] * gaps[0], slopes[-1] * gaps[-1]
    edges = np.concatenate([forecast[:1] - below, forecast, forecast[-1:] + 2 * above])
    outcomes = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(points) + 0.5) / points
    return Belief(outcomes.ravel(), np.repeat(gaps / points, points))


def spread_of(kind: Kind, forecasts: Floats) -> float:
    """How unsure forecasters of a number seem, in its units: how far their values lie from the middle one."""
    if not isinstance(kind, Number):
        return 0.0
    distance = float(np.abs(forecasts - np.median(forecasts)).mean())
    return distance or (0.0 if kind.low is None or kind.high is None else (kind.high - kind.low) / 10)


class Line(NamedTuple):
    """A family of reports, one for each place from 0 to 1."""

    start: float
    """The place of the report that the line was drawn through."""
    at: Callable[[Floats], Floats]
    """From n places to n rows."""


Direction: TypeAlias = Callable[[Floats], Line]
"""Draws a line through a given report."""


def directions(kind: Kind, belief: Floats, crowd: Floats, spread: float) -> list[Direction]:
    """The ways to lie that are searched. `crowd` is the rivals' mean forecast."""
    if isinstance(kind, Number):
        levels = np.unique(np.linspace(0, kind.width - 1, MOST_SINGLED_OUT - 1).round().astype(int)).tolist()
        moved = [np.ones(kind.width), *(np.arange(kind.width) == level for level in levels if kind.width > 1)]
        shifts: list[Direction] = [partial(_shifted, spread * which) for which in moved]
        return shifts + [_stretched] * (kind.width > 1)
    if kind.width == 1:
        return [partial(one_chance, 0)]
    likeliest = np.sort(np.argsort(-belief, kind="stable")[:MOST_SINGLED_OUT]).tolist()
    tilts: list[Direction] = [partial(_tilted, option) for option in likeliest]
    return tilts if kind.width <= MOST_SINGLED_OUT else [*tilts, _sharpened, partial(_leaning, crowd)]


def one_chance(position: int, report: Floats) -> Line:
    """Every value for one of several separate chances of YES."""
    return Line(report[position], lambda places: np.where(np.arange(len(report)) == position, places[:, None], report))


def _tilted(option: int, report: Floats) -> Line:
    """Every chance for one option, while the others keep their proportions."""
    chosen = np.arange(len(report)) == option
    others = np.where(chosen, 0.0, report if report[~chosen].any() else 1.0)
    others /= others.sum()
    return Line(report[option], lambda places: np.outer(places, chosen) + np.outer(1 - places, others))


def _sharpened(report: Floats) -> Line:
    return Line(0.5, lambda places: _rescaled(report ** _factor(places)))


def _leaning(crowd: Floats, report: Floats) -> Line:
    """From as far again away from the crowd, to the crowd's own forecast."""
    return Line(0.5, lambda places: _rescaled(np.maximum(report + np.outer(2 * places - 1, crowd - report), 0)))


def _shifted(step: Floats, report: Floats) -> Line:
    """Finely near the report, and out to fifty steps at either end, where answers are wild."""

    def at(places: Floats) -> Floats:
        signed = 2 * places - 1
        return np.sort(report + np.outer(signed / (1.02 - np.abs(signed)), step))

    return Line(0.5, at)


def _stretched(report: Floats) -> Line:
    middle = np.median(report)
    return Line(0.5, lambda places: middle + (report - middle) * _factor(places))


def _factor(places: Floats) -> Floats:
    """A column of factors from 1/16 to 16."""
    return np.power(16.0, 2 * places[:, None] - 1)


def _rescaled(rows: Floats) -> Floats:
    rescaled: Floats = rows / rows.sum(axis=1, keepdims=True)
    return rescaled
