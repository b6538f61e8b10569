"""The maxima of a smooth reward: bracket every fall of its derivative through 0, then find the root."""

from typing import Any

import numpy as np

from truthcast._runtime.arrays import Bools, Floats
from truthcast.performative.expert import Expert
from truthcast.performative.peaks import Peaks, boundary, cells, joined, points

NODES = (17, 65, 1025)
BLOCK_CELLS, SCAN_CELLS = 17 << 14, 1 << 15
"""How many values a scan holds, and how many it works on at once, so that they stay in the cache."""
INSIDE = 1e-15
"""How far from 0 and 1 the derivative is read, since the log score has none at the ends."""
FLAT, PRECISION, SECANT_STEPS = 1e-14, 1e-14, 14


def smooth_peaks(expert: Expert) -> Peaks:
    """Scan coarsely, and again more finely wherever two roots could hide between neighbouring nodes."""
    parts, rows = [], np.arange(len(expert))
    for count in NODES:
        nodes, size = _nodes(expert.low, expert.high, count), BLOCK_CELLS // count
        doubtful = np.zeros(len(rows), bool)
        for start in range(0, len(rows), size):
            block = slice(start, start + size)
            some = expert[block]
            pulls = _scan(some, nodes)
            if count == NODES[-1]:
                found = _peaks_or_plateau(some, nodes, pulls)
            else:
                doubtful[block] = _could_hide_roots(pulls, nodes)
                found = _peaks(some, nodes, pulls, ~doubtful[block])
            parts.append(found._replace(rows=rows[block][found.rows]))
        rest = np.flatnonzero(doubtful)
        expert, rows = expert[rest], rows[rest]
    return joined(parts)


def _nodes(low: float, high: float, count: int) -> Floats:
    """Chebyshev's points, which crowd the ends, where the log score turns fastest."""
    nodes: Floats = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, count)) ** 2
    return np.clip(nodes, max(low, INSIDE), min(high, 1 - INSIDE))


def _scan(expert: Expert, nodes: Floats) -> Floats:
    pulls, step = np.empty((len(nodes), len(expert))), max(1, SCAN_CELLS // len(expert))
    for start in range(0, len(nodes), step):
        pulls[start : start + step] = expert.pull(nodes[start : start + step, None])
    return pulls


def _could_hide_roots(pulls: Floats, nodes: Floats) -> Bools:
    """The settings in which, at some node, the pull is within its own curvature both of 0 and of turning back."""
    # |second difference| ≥ 2·|pull|, arranged to need one temporary array.
    ratios = pulls[:-2] + pulls[2:]
    with np.errstate(all="ignore"):
        ratios /= pulls[1:-1]
    node, rows = cells((ratios <= 0) | (ratios >= 4))
    widths, middle = np.diff(nodes), pulls[node + 1, rows]
    before, after = (middle - pulls[node, rows]) / widths[node], (pulls[node + 2, rows] - middle) / widths[node + 1]
    doubtful: Bools = np.abs(pulls[0]) + np.abs(pulls[1]) <= 2 * FLAT
    doubtful[rows[np.minimum(np.abs(before), np.abs(after)) <= np.abs(after - before)]] = True
    return doubtful


def _peaks_or_plateau(expert: Expert, nodes: Floats, pulls: Floats) -> Peaks:
    """These rewards are analytic, so one that is flat anywhere is flat everywhere."""
    flat = np.abs(pulls).max(axis=0) <= FLAT
    rows = np.flatnonzero(flat)
    plateaus = Peaks(rows, np.full(len(rows), expert.low), np.full(len(rows), expert.high))
    return joined((_peaks(expert, nodes, pulls, ~flat), plateaus))


def _peaks(expert: Expert, nodes: Floats, pulls: Floats, wanted: Bools) -> Peaks:
    rising = pulls > 0
    node, rows = cells(rising[:-1] & ~rising[1:] & wanted)
    roots = _roots(expert[rows], nodes[node], nodes[node + 1], pulls[node, rows], pulls[node + 1, rows])
    lowest = _end(expert, ~rising[0] & wanted, expert.low, nodes[0])
    highest = _end(expert, rising[-1] & wanted, expert.high, nodes[-1])
    return joined((points(rows, roots), lowest, highest))


def _end(expert: Expert, is_peak: Bools, end: float, nearest_node: float) -> Peaks:
    """Where the log score is −∞ at the very end, the maximum lies between it and the nearest node."""
    rows = np.flatnonzero(is_peak)
    if len(rows) and not np.isfinite(expert.score.expected(end, 0.5)):
        return points(rows, np.where(np.isfinite(expert[rows].reward(end)), end, nearest_node))
    return points(rows, end)


def _roots(expert: Expert, left: Floats, right: Floats, at_left: Floats, at_right: Floats) -> Floats:
    """Secant steps inside each bracket, and bisection for the few that they leave unsettled."""
    roots, rows = right.copy(), np.arange(len(right))
    close_enough = PRECISION * (at_left - at_right) / (right - left)
    earlier, at_earlier, latest, at_latest = left, at_left, right, at_right
    for _ in range(SECANT_STEPS):
        unsettled = np.abs(at_latest) > close_enough
        if 2 * np.count_nonzero(unsettled) <= len(rows):
            roots[rows], rest = latest, np.flatnonzero(unsettled)
            if not len(rest):
                return roots
            state: tuple[Any, ...] = (
                expert,
                rows,
                unsettled,
                left,
                right,
                close_enough,
                earlier,
                at_earlier,
                latest,
                at_latest,
            )
            expert, rows, unsettled, left, right, close_enough, earlier, at_earlier, latest, at_latest = (
                column[rest] for column in state
            )
        change = at_latest - at_earlier
        step = unsettled * at_latest * (latest - earlier) / (change + (change == 0))
        earlier, at_earlier = latest, at_latest
        latest = np.minimum(np.maximum(latest - step, left), right)
        at_latest = expert.pull(latest)
    roots[rows] = boundary(lambda report: expert.pull(report) > 0, left, right)
    return roots
