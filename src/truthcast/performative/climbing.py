"""The maxima of a reward with a user's own parts, which may have kinks, jumps and plateaus."""

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.performative.expert import Expert
from truthcast.performative.peaks import TIE, Peaks, boundary, cells, joined, points, zoom

NODES, ZOOMS = 2001, 14
PLATEAU_NODES = 4


def rough_peaks(expert: Expert) -> Peaks:
    """Climb every local maximum of a dense grid. A spike narrower than its spacing can be missed."""
    nodes = np.linspace(expert.low, expert.high, NODES)
    rewards = expert.reward(nodes[:, None])
    noise = TIE * np.abs(rewards).max(axis=0, where=np.isfinite(rewards), initial=0.0)
    node, rows = _local_maxima(rewards, noise)
    climbers = expert[rows]
    tops, heights = zoom(climbers.reward, nodes[node], nodes[1] - nodes[0], (expert.low, expert.high), ZOOMS)
    summits = points(rows, _sharpened(climbers, tops, heights - noise[rows]))
    return joined((summits, _plateaus(expert, nodes, rewards)))


def _local_maxima(rewards: Floats, noise: Floats) -> tuple[Ints, Ints]:
    padded = np.pad(rewards, ((1, 1), (0, 0)), mode="edge")
    before, after = padded[:-2], padded[2:]
    marked = (rewards >= np.maximum(before, after)) & (rewards > np.minimum(before, after) + noise)
    marked[rewards.argmax(axis=0), np.arange(rewards.shape[1])] = True
    return cells(marked)


def _sharpened(expert: Expert, tops: Floats, least: Floats) -> Floats:
    """Heights alone place a smooth maximum to 1e-8. Move to an end, or by one Newton step, if that costs nothing."""
    ends = np.where(tops - expert.low < expert.high - tops, expert.low, expert.high)
    room = np.abs(tops - ends)
    step = np.minimum(5e-4, room / 200)
    far_left, left, middle, right, far_right = expert.reward(tops + step * np.arange(-2, 3)[:, None])
    with np.errstate(all="ignore"):
        move = step * (8 * (right - left) - (far_right - far_left)) / (12 * (2 * middle - left - right))
    moved = np.where(room < 1e-7, ends, tops + np.where(np.abs(move) < step, move, 0.0))
    return np.where(expert.reward(moved) >= least, moved, tops)


def _plateaus(expert: Expert, nodes: Floats, rewards: Floats) -> Peaks:
    best = rewards.max(axis=0)
    level = best - TIE * (1 + np.abs(best))
    rows, edges = cells(np.diff(rewards >= level, axis=0, prepend=False, append=False).T)
    wide = edges[1::2] - edges[::2] >= PLATEAU_NODES
    rows, first, last = rows[::2][wide], edges[::2][wide], edges[1::2][wide] - 1
    flat, inside = expert[rows], np.stack([first, last])
    outside = np.clip(inside + np.array([[-1], [1]]), 0, NODES - 1)
    # Stop halfway to `level`, so that the ends still tie with the rest after rounding.
    floor = (level + best)[rows] / 2
    low, high = boundary(lambda report: flat.reward(report) >= floor, nodes[inside], nodes[outside])
    return Peaks(rows, low, high)
