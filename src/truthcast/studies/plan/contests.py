"""Draw contests from a crowd, and add up each forecaster's losses.

Every contest is played twice on the same draws: by equals, each at every factor, and by honest unequals.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.compiled import Loop, kernel
from truthcast.scoring.metaculus import HIGHEST_CHANCE, LOWEST_CHANCE
from truthcast.scoring.rules import Brier, UnboundedLog
from truthcast.studies.plan.crowd import FACTORS, Crowd, chance_of, normal_quantiles, stretched

BINS = 512
PER_DEVIATION = 51.2
"""Signals are rounded to this many steps in a standard deviation, so that losses can be looked up."""
QUANTILES = 4096
"""Errors are drawn from this many equally likely values of the normal, which is far cheaper than drawing one."""
BRIER, LOG = 0, 1
RULES = (BRIER, LOG)
"""The places of the two rules along an axis of losses."""
_RULES, _COLUMNS = len(RULES), len(RULES) * len(FACTORS)


class LossTables(NamedTuple):
    """Losses by signal and outcome, in row `2 * bin + outcome`. Levels are the distinct noises."""

    equals: Floats
    """Rows × (rules × factors)."""
    unequals: Floats
    """Levels × rows × rules."""
    levels: Ints
    """Each forecaster's."""
    noises: Floats
    noise: float
    spread: float
    quantiles: Floats


class SimulatedContests(NamedTuple):
    log_odds: Floats
    """Contests × questions, as are the outcomes."""
    outcomes: Bools
    errors: NDArray[np.uint16]
    """Random bits that pick a quantile, contests × forecasters × questions."""


class LossTotals(NamedTuple):
    equals: Floats
    """Contests × forecasters × rules × factors."""
    unequals: Floats
    """Contests × forecasters × rules."""


def tables_for(crowd: Crowd) -> LossTables:
    noises, levels = np.unique(crowd.noises(), return_inverse=True)
    equals, unequals = loss_table(crowd, crowd.noise, FACTORS), np.array([loss_table(crowd, noise) for noise in noises])
    quantiles = normal_quantiles(QUANTILES)
    return LossTables(equals, unequals, levels, noises, float(crowd.noise), float(crowd.spread), quantiles)


def loss_table(crowd: Crowd, noise: float, factors: Floats | float = 1.0) -> Floats:
    """Rows × (rules × factors), for a forecaster with this noise."""
    signals = (np.arange(BINS) + 0.5 - BINS / 2) / PER_DEVIATION
    reports = stretched(crowd.beliefs(signals, noise)[:, None], factors)
    held = reports.clip(LOWEST_CHANCE, HIGHEST_CHANCE)
    by_outcome = [np.hstack([Brier().binary(reports, y), UnboundedLog().binary(held, y)]) for y in (0.0, 1.0)]
    return np.stack(by_outcome, axis=1).reshape(2 * BINS, -1)


def draw_contests(crowd: Crowd, contests: int, random: np.random.Generator) -> SimulatedContests:
    log_odds = random.normal(0, crowd.spread, (contests, crowd.scored))
    outcomes = random.random(log_odds.shape) < chance_of(log_odds)
    count = log_odds.size * crowd.forecasters
    bits = random.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
    return SimulatedContests(log_odds, outcomes, bits.reshape(contests, crowd.forecasters, crowd.scored))


def total_losses(tables: LossTables, draws: SimulatedContests) -> LossTotals:
    contests, forecasters, questions = draws.errors.shape
    equals, unequals = np.zeros((contests, forecasters, _COLUMNS)), np.zeros((contests, forecasters, len(RULES)))
    errors, rows = np.empty(questions), np.empty(questions, np.uint32)
    _ADD_UP.sized(2 * draws.errors.size)(tables, draws, errors, rows, equals, unequals)
    return LossTotals(equals.reshape(contests, forecasters, len(RULES), len(FACTORS)), unequals)


@kernel
def steps_per_unit(spread: float, noise: Any) -> Any:
    """What turns a signal in log-odds into a number of bins."""
    return PER_DEVIATION / np.sqrt(spread**2 + noise**2)


@kernel
def row_of(signal: float, outcome: Any) -> Any:
    """The row of a table of losses, for a signal that is measured in bins."""
    place: Any = np.int32(signal + BINS / 2)
    return 2 * min(max(place, 0), BINS - 1) + outcome


@kernel
def _find_rows(
    draws: SimulatedContests, contest: int, errors: Floats, spread: float, noise: float, rows: Codes
) -> None:
    scale, truths, outcomes = steps_per_unit(spread, noise), draws.log_odds[contest], draws.outcomes[contest]
    for question in range(len(rows)):
        rows[question] = row_of((truths[question] + noise * errors[question]) * scale, outcomes[question])


@kernel
def _add_rows(table: Floats, rows: Codes, totals: Floats, columns: int) -> None:
    """Four at a time, so that the totals go to memory a quarter as often."""
    whole = len(rows) // 4 * 4
    for at in range(0, whole, 4):
        first, second, third, fourth = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
        for column in range(columns):
            totals[column] += (first[column] + second[column]) + (third[column] + fourth[column])
    for row in rows[whole:]:
        for column in range(columns):
            totals[column] += table[row, column]


def _add_up(
    tables: LossTables, draws: SimulatedContests, errors: Floats, rows: Codes, equals: Floats, unequals: Floats
) -> None:
    for who, level in enumerate(tables.levels):
        for contest in range(len(equals)):
            bits = draws.errors[contest, who]
            for question in range(len(errors)):
                errors[question] = tables.quantiles[bits[question] & (QUANTILES - 1)]
            _find_rows(draws, contest, errors, tables.spread, tables.noise, rows)
            _add_rows(tables.equals, rows, equals[contest, who], _COLUMNS)
            _find_rows(draws, contest, errors, tables.spread, tables.noises[level], rows)
            _add_rows(tables.unequals[level], rows, unequals[contest, who], _RULES)


_ADD_UP = Loop(_add_up, exact=True)
