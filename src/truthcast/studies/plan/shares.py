"""Expected shares of the purse under each method: worked out where pay is linear in losses, else simulated.

A method's figures are one row: the share at each of `FACTORS` among equals, then among unequals the share of
the best forecaster and the mean share in the best quarter.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.sweep import sweep
from truthcast.prizes.base import PrizeMethod
from truthcast.prizes.elf import ElfPrize
from truthcast.prizes.i_elf import IElfPrize
from truthcast.prizes.wager import WagerPrize
from truthcast.scoring.intervals import mean_and_margin
from truthcast.studies.plan.contests import BRIER, LOG, LossTotals, draw_contests, tables_for, total_losses
from truthcast.studies.plan.crowd import FACTORS, HONEST, Crowd
from truthcast.studies.plan.deviations import softmax_shares, squared_shares, top_shares
from truthcast.studies.plan.most_wins import chance_of_most_wins

BEST, QUARTER = len(FACTORS), len(FACTORS) + 1
LINEAR = (WagerPrize, ElfPrize, IElfPrize)
BATCH_FORECASTS, BATCH_FORECASTERS = 1_000_000, 8_000
"""A batch of contests holds about this many of one or the other, so that it stays in the processor's cache."""

_tables_for = lru_cache(maxsize=1)(tables_for)


class SimulatedLie(NamedTuple):
    liar: str
    factor: float
    gain: float
    """As a part of their honest pay, or of an equal share if that is more."""
    margin: float


class Figures(NamedTuple):
    means: Floats
    margins: Floats
    """Half-widths of the 95% intervals."""
    other_lies: tuple[SimulatedLie, ...] = ()
    """Those that were tried among unequals."""


def worked_out(crowd: Crowd, method: type[PrizeMethod]) -> Figures:
    """For the `LINEAR` methods. Questions are alike and independent, so only expected losses matter."""
    one_and_rest, honest = np.array([1, crowd.forecasters - 1]), crowd.expected_loss(crowd.noise)
    tried = (np.array([crowd.expected_loss(crowd.noise, factor), honest]) for factor in FACTORS)
    among_equals = [_linear_shares(crowd, method, losses, one_and_rest)[0] for losses in tried]
    noises, sizes = np.unique(crowd.noises(), return_counts=True)
    losses = np.array([crowd.expected_loss(noise) for noise in noises])
    among_unequals = np.repeat(_linear_shares(crowd, method, losses, sizes), sizes)
    means = np.array([*among_equals, among_unequals[0], among_unequals[: crowd.leaders].mean()])
    means[HONEST] = 1 / crowd.forecasters
    return Figures(means, np.zeros(len(means)))


def _linear_shares(crowd: Crowd, method: type[PrizeMethod], losses: Floats, sizes: Ints) -> Floats:
    count = crowd.forecasters
    advantage = (losses @ sizes / count - losses) * (count / (count - 1) if method.lottery else 1)
    shares: Floats = (1 + advantage * crowd.scored / crowd.questions) / count
    return chance_of_most_wins(shares, sizes, crowd.questions) if method is IElfPrize else shares


def simulated(
    crowd: Crowd,
    rates: Sequence[float],
    repeats: int,
    seed: int,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Figures]:
    """For softmax at each of `rates`, then top, then squared."""
    forecasts = crowd.forecasters * crowd.scored
    _tables_for(crowd)  # once, before the threads ask for them
    sums = sweep(
        partial(_simulate_batch, crowd, tuple(rates), seed), batches(crowd, repeats), steps=2 * repeats * forecasts,
        threads=True, workers=workers, scheduler=scheduler, progress=progress,
    )  # fmt: skip
    return list(map(Figures, *mean_and_margin(repeats, *np.sum(sums, axis=0))))


def batch_size(crowd: Crowd) -> int:
    return max(min(BATCH_FORECASTS // crowd.scored, BATCH_FORECASTERS) // crowd.forecasters, 1)


def batches(crowd: Crowd, repeats: int) -> list[tuple[int, int]]:
    """Each batch's first contest and size. They fix the random streams, so they depend on nothing else."""
    size = batch_size(crowd)
    return [(first, min(size, repeats - first)) for first in range(0, repeats, size)]


def _simulate_batch(crowd: Crowd, rates: tuple[float, ...], seed: int, batch: tuple[int, int]) -> Floats:
    draws = draw_contests(crowd, batch[1], np.random.default_rng([seed, batch[0]]))
    figures = figures_of(total_losses(_tables_for(crowd), draws), rates, crowd.leaders)
    return np.array([figures.sum(axis=1), (figures**2).sum(axis=1)])


def figures_of(totals: LossTotals, rates: Sequence[float], leaders: int) -> Floats:
    """Methods × contests × figures. Each of the equals takes a turn as the one who deviates."""
    methods: list[tuple[Callable[[Floats, Floats], Floats], int]]
    methods = [(partial(softmax_shares, rate=rate), BRIER) for rate in rates]
    figures = []
    for shares, rule in [*methods, (top_shares, BRIER), (squared_shares, LOG)]:
        equals, unequals = totals.equals[:, :, rule].copy(), totals.unequals[:, :, rule].copy()
        deviating, honest = shares(equals[..., HONEST], equals), shares(unequals, unequals[..., None])[..., 0]
        in_turn = np.einsum("ckf->cf", deviating) / honest.shape[1]
        figures.append(np.column_stack([in_turn, honest[:, 0], honest[:, :leaders].mean(axis=1)]))
    return np.array(figures)
