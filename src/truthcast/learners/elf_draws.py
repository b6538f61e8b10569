"""Many independent runs of ELF's lotteries, each carried forward one question at a time.

A draw keeps every player's points and its leader, so a lottery costs it constant time. Its random numbers are a hash
of the seed, the lottery and the draw, so results depend neither on the threads nor on how the events are batched.
"""

import math
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Codes, Ints
from truthcast._runtime.compiled import Loop, kernel
from truthcast._runtime.cores import on_all_cores, usable_cores
from truthcast._runtime.state import Scalars
from truthcast.learners.elf_plan import Counts, LotteryPlan, answer_requests, plan_of
from truthcast.learners.two_pass import LearnerEvents

Bits = np.uint64

CELLS_AT_ONCE = 1 << 20
FEWEST_DRAWS_PER_THREAD = 64
WORK_PER_THREAD = 200_000
"""Fewer lotteries × draws than this take less time than starting a thread."""

_LOTTERY = 0
_JOINING = 1
_TIES = 2
"""Hashed with the seed, so that each use has random numbers of its own."""


class LotteryRuns(NamedTuple):
    """Players are numbered in order of joining, so results do not depend on how the input numbers forecasters."""

    players: Counts
    """One more than each forecaster's number as a player, or 0 until they join."""
    points: Counts
    """As `points[draw, player]`."""
    leaders: Counts
    """Each draw's leader."""
    totals: Scalars
    """How many "lotteries" have been held, and how many "players" there are."""
    key: Bits

    def follow(self, events: LearnerEvents, threads: int | None = None) -> None:
        """Hold each settlement's lottery. Fill each request with weights whose mean over all players is 1."""
        cuts = np.searchsorted(events.starts, np.arange(CELLS_AT_ONCE, len(events.who), CELLS_AT_ONCE))
        for first, last in pairwise([0, *cuts.tolist(), len(events.settles)]):
            with np.errstate(over="ignore"):  # the hash wraps around on purpose
                _follow(self, events.between(first, last), threads or usable_cores())


class _Block(NamedTuple):
    """One thread's draws and scratch."""

    first_draw: int
    points: Counts
    leaders: Counts
    tops: Counts
    """Each leader's points."""
    leads: Counts
    """For each player, the draws that they lead."""
    answers: Counts
    """For each cell of a request, the draws led then."""
    keeps: Ints
    takers: Codes
    """Who takes the point when a player is picked, as `takers[player, whether they keep it]`."""
    scratch: tuple[NDArray[Bits], Codes, Counts]


def _follow(draws: LotteryRuns, events: LearnerEvents, threads: int) -> None:
    totals, count, lotteries = draws.totals, len(draws.points), int(np.count_nonzero(events.settles))
    plan = plan_of(events, draws.players, int(totals["players"]), int(totals["lotteries"]))
    work, newcomers = lotteries * count, int(plan.crowds[-1] - plan.crowds[0])
    play = _PLAY.sized(len(events.who) + work + newcomers * count)
    worthwhile = 1 if play is _PLAY.interpreted else min(work // WORK_PER_THREAD, count // FEWEST_DRAWS_PER_THREAD)
    threads = max(min(threads, worthwhile), 1)

    leaders = draws.leaders
    bounds = pairwise(count * thread // threads for thread in range(threads + 1))
    blocks = [_block(plan, first, draws.points[first:last], leaders[first:last]) for first, last in bounds]
    on_all_cores(lambda block: play(plan, block, draws.key), blocks, threads)

    totals["lotteries"] += lotteries
    totals["players"] = plan.crowds[-1]
    answer_requests(plan, reduce(np.add, (block.answers for block in blocks)), count)


def _block(plan: LotteryPlan, first_draw: int, points: Counts, leaders: Counts) -> _Block:
    crowd = plan.crowds[-1]
    return _Block(
        first_draw,
        points,
        leaders,
        tops=points[np.arange(len(points)), leaders],
        leads=np.bincount(leaders, minlength=crowd).astype(np.int32),
        answers=np.zeros(len(plan.players), np.int32),
        keeps=np.zeros(crowd, np.int64),
        takers=np.arange(crowd, dtype=np.uint32).repeat(2).reshape(-1, 2),
        scratch=(np.empty(len(points), Bits), np.empty(len(points), np.uint32), np.empty_like(leaders)),
    )


def _play(plan: LotteryPlan, block: _Block, key: Bits) -> None:
    events, lottery, ties = plan.events, plan.first_lottery, _hash(key, _TIES)
    for event in range(len(events.settles)):
        cells = range(events.starts[event], events.starts[event + 1])
        if not events.settles[event]:
            for cell in cells:
                block.answers[cell] = block.leads[max(plan.players[cell], 0)]
            continue
        before, crowd = max(plan.crowds[event], 1), plan.crowds[event + 1]
        if before < crowd:
            _join(block, before, crowd, _hash(_hash(key, _JOINING), lottery), ties)
        for cell in cells:
            player = plan.players[cell]
            block.keeps[player], block.takers[player, 0] = int(plan.keeps[cell] * 2.0**32), plan.aliases[cell]
        _hold_lottery(block, crowd, _hash(_hash(key, _LOTTERY), lottery), ties)
        for cell in cells:
            block.takers[plan.players[cell], 0] = plan.players[cell]
        lottery += 1


@kernel
def _hold_lottery(block: _Block, crowd: int, key: Bits, ties: Bits) -> None:
    """In several short loops, which are vectorised or free of branches. One long loop is twice as slow."""
    points, tops, leaders = block.points, block.tops, block.leaders
    bits, winners, won = block.scratch
    for draw in range(len(bits)):
        bits[draw] = _hash(key, block.first_draw + draw)
    for draw in range(len(bits)):
        picked = _below(crowd, bits[draw])
        winners[draw] = block.takers[picked, Bits(_low_half(bits[draw]) < block.keeps[picked])]
    for draw in range(len(bits)):
        winner = winners[draw]
        points[draw, winner] = won[draw] = points[draw, winner] + 1
    challenges = won
    for draw in range(len(bits)):
        held, top = won[draw], tops[draw]
        tops[draw], challenges[draw] = max(held, top), (held >= top) & (winners[draw] != leaders[draw])
    count = np.uint32(0)
    for draw in range(len(bits)):
        challenged, challenges[count] = challenges[draw], draw
        count += np.uint32(challenged)
    for draw in challenges[:count]:
        _challenge(block, draw, np.int64(winners[draw]), ties)


@kernel
def _challenge(block: _Block, draw: int, player: int | np.int64, ties: Bits) -> None:
    """Let the player take the lead if they are ahead. Each draw ranks tied players in its own random order."""
    leader = block.leaders[draw]
    margin = block.points[draw, player] - block.points[draw, leader]
    if margin >= 0:
        order = _hash(ties, block.first_draw + draw)
        if margin > 0 or _hash(order, player) > _hash(order, leader):
            block.leads[leader] -= 1
            block.leads[player] += 1
            block.leaders[draw] = player


@kernel
def _join(block: _Block, before: int, crowd: int, key: Bits, ties: Bits) -> None:
    """Give each newcomer each past point with chance 1 / crowd: exactly as if they had skipped from the start.

    Every earlier player gets as many places as the leader has points. Geometric jumps choose among the places,
    from the top down, and a chosen place that holds a point gives it up.
    """
    points, per_log = block.points, 1 / math.log(before / crowd)
    for draw in range(len(block.leaders)):
        leader, jumps_key = block.leaders[draw], _hash(key, block.first_draw + draw)
        top = int(block.tops[draw])
        place, jumps = top * before, 0
        while place > 0:
            bits = _hash(jumps_key, jumps)
            place, jumps = place - 1 - int(math.log((_low_half(bits) + 1) * 2.0**-32) * per_log), jumps + 1
            height, holder = divmod(place, before)
            if 0 <= height < points[draw, holder]:
                points[draw, holder] -= 1
                points[draw, before + np.int64(_below(crowd - before, bits))] += 1
        for player in range(0 if points[draw, leader] < top else before, crowd):
            _challenge(block, draw, player, ties)
        block.tops[draw] = points[draw, block.leaders[draw]]


@kernel
def _below(limit: int, bits: Bits) -> Bits:
    """Uniform on the whole numbers below `limit`, from the high half of the bits."""
    return (bits >> Bits(32)) * Bits(limit) >> Bits(32)


@kernel
def _low_half(bits: Bits) -> np.int64:
    return np.int64(bits & Bits(0xFFFFFFFF))


@kernel
def _hash(key: Bits, index: int | np.int64) -> Bits:
    """Output number `index` of the SplitMix64 generator started at `key`."""
    bits = key + Bits(index + 1) * Bits(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> Bits(30))) * Bits(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> Bits(27))) * Bits(0x94D049BB133111EB)
    return bits ^ (bits >> Bits(31))


_PLAY = Loop(_play, exact=True)
