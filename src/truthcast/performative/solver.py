"""The expert's best report: the global maximum of the reward, with its ties."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.performative.arguments import common_shape, numbers
from truthcast.performative.climbing import rough_peaks
from truthcast.performative.expert import Expert, Setting, make_expert
from truthcast.performative.peaks import TIE, Peaks, joined, points
from truthcast.performative.roots import smooth_peaks

SMOOTH_BLOCK, ROUGH_BLOCK = 1 << 15, 256
SAME_REPORT = 1e-6
"""Maxima closer than this are one maximum, found twice."""
AT_BELIEF = 1e-13
"""A maximum this near the belief is the belief, but for rounding."""


@dataclass(frozen=True)
class BestReport:
    """Numbers for one setting, and arrays of the settings' shape for many."""

    report: Any
    """The report with the highest expected reward. Of tied ones, the nearest to the belief, and then the lower."""
    distortion: Any
    """`report` less the belief."""
    honest_report: Any
    """The belief, or the nearest report that the bounds allow."""
    gain: Any
    """The expected reward of `report` less that of `honest_report`."""
    reward: Any
    chance: Any
    """The chance of YES once `report` is published."""
    tied: Any
    """Whether another report does as well."""
    _ties: Peaks = field(repr=False, kw_only=True)

    @property
    def largest_distortion(self) -> Any:
        """The distance from the belief to the farthest of the best reports."""
        largest, rows = np.abs(np.ravel(self.distortion)), self._ties.rows
        belief = np.ravel(self.report - self.distortion)[rows]
        np.maximum.at(largest, rows, np.maximum(self._ties.high - belief, belief - self._ties.low))
        return shaped(largest, np.shape(self.report))

    def ties(self, *index: int) -> list[tuple[float, float]]:
        """Every best report for the setting at `index`, as (low, high) intervals. Empty if there is only one."""
        if len(index) != np.ndim(self.report):
            raise InputError(f"The settings have the shape {np.shape(self.report)}. Give one index for each axis.")
        row = np.arange(np.size(self.report)).reshape(np.shape(self.report))[index]
        found = self._ties.only(self._ties.rows == row)
        merged: list[tuple[float, float]] = []
        for low, high in sorted(zip(found.low.tolist(), found.high.tolist(), strict=True)):
            if not merged or low > merged[-1][1] + SAME_REPORT:
                merged.append((low, high))
            elif high > merged[-1][1] + SAME_REPORT:
                merged[-1] = (merged[-1][0], high)
        return merged


def best_report(belief: ArrayLike, *, cost: ArrayLike = 0.0, **setting: Unpack[Setting]) -> BestReport:
    """What a risk-neutral expert does best to report, when the report moves the outcome.

    Args:
        belief: The chance of YES had nothing been published.
        cost: The fine for failing an audit.
        setting: See `Setting`. Arrays broadcast with `belief` and `cost`.

    >>> best = best_report(0.7, alpha=0.5, cost=1)
    >>> round(best.report, 10), round(best.gain, 10)
    (0.8, 0.01)
    >>> best_report([0.2, 0.7], alpha=0.5, corrected=True).report
    array([0.2, 0.7])
    """
    return solve(make_expert(belief, cost, **setting))


def expected_reward(report: ArrayLike, belief: ArrayLike, *, cost: ArrayLike = 0.0, **setting: Unpack[Setting]) -> Any:
    """The paper's equation (3): φ·f(report) + (1 − φ)·f(1 − report) − cost·D(report, belief).

    >>> round(expected_reward(0.8, 0.7, alpha=0.5, cost=1), 10)
    -0.2
    """
    expert = make_expert(belief, cost, **setting)
    reports = numbers("report", report, expert.low, expert.high)
    shape = common_shape(report=reports, settings=np.empty(expert.shape, bool))
    return shaped(np.broadcast_to(expert.reward(reports), shape).copy(), shape)


def shaped(values: Any, shape: tuple[int, ...]) -> Any:
    """An array of this shape, or a plain number if the shape is empty."""
    return np.reshape(values, shape) if shape else np.asarray(values).item()


def solve(expert: Expert) -> BestReport:
    shape = expert.shape
    flat = expert.flattened(shape)
    report, reward, gain = np.zeros((3, len(flat)))
    parts = [points(np.empty(0, np.int64), 0.0)]
    for rows, block in _blocks(flat):
        report[rows], reward[rows], found = _best(block)
        honest = block.reward(block.honest_report)
        lying_pays = (reward[rows] > honest) & (report[rows] != block.honest_report)
        np.subtract(reward[rows], honest, out=gain[rows], where=lying_pays)
        parts.append(found._replace(rows=found.rows + rows.start))
    ties, tied = joined(parts), np.zeros(len(flat), bool)
    tied[ties.rows] = True
    chance = flat.response.chance(report, flat.belief)
    columns = (report, report - flat.belief, flat.honest_report, gain, reward, chance, tied)
    return BestReport(*(shaped(column, shape) for column in columns), _ties=ties)


def _blocks(expert: Expert) -> Iterator[tuple[slice, Expert]]:
    size = SMOOTH_BLOCK if expert.is_smooth else ROUGH_BLOCK
    for start in range(0, len(expert), size):
        yield slice(start, start + size), expert[start : start + size]


def _best(expert: Expert) -> tuple[Floats, Floats, Peaks]:
    """Each setting's best report and its reward, and the maxima of the settings that have several."""
    peaks = smooth_peaks(expert) if expert.is_smooth else rough_peaks(expert)
    owners = expert[peaks.rows]
    nearest = np.minimum(np.maximum(owners.belief, peaks.low), peaks.high)
    nearest = np.where(np.abs(nearest - owners.belief) < AT_BELIEF, owners.honest_report, nearest)
    heights = owners.reward(nearest)
    reward = _reduced(np.maximum, peaks, heights, len(expert))
    top = np.flatnonzero(heights >= (reward - TIE * (1 + np.abs(reward)))[peaks.rows])
    peaks, nearest = peaks.only(top), nearest[top]

    report = np.empty(len(expert))
    report[peaks.rows] = nearest
    spread = _reduced(np.maximum, peaks, peaks.high, len(expert)) - _reduced(np.minimum, peaks, peaks.low, len(expert))
    shared = np.flatnonzero((spread > SAME_REPORT)[peaks.rows])
    ties, choices = peaks.only(shared), nearest[shared]
    order = np.lexsort((choices, np.abs(choices - expert.belief[ties.rows]).round(9), ties.rows))
    rows, first = np.unique(ties.rows[order], return_index=True)
    report[rows] = choices[order[first]]
    return report, reward, ties


def _reduced(extreme: np.ufunc, peaks: Peaks, values: Floats, count: int) -> Floats:
    """The largest or smallest value of each setting. Every setting has a peak."""
    result = np.empty(count)
    result[peaks.rows] = values
    extreme.at(result, peaks.rows, values)
    return result
