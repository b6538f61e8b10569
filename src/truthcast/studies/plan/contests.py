"""Draw contests from a crowd, and add up each forecaster's losses.

Every contest is played twice on the same draws: by equals, each at every factor, and by honest unequals.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.compiled import Loop, kernel
from truthcast.scoring.logarithms import HIGHEST_CHANCE, LOWEST_CHANCE
from truthcast.scoring.rules import Brier, UnboundedLog
from truthcast.studies.plan.crowd import FACTORS, Crowd, chance_of, normal_quantiles, stretched

BINS = 512
PER_DEVIATION = 51.2
"""Signals are rounded to this many steps in a standard deviation, so that losses can be looked up."""
QUANTILES = 4096
"""Errors are drawn from this many equally likely values of the normal, which is far cheaper than drawing one."""
BRIER, LOG = RULES = range(2)
_RULES, _COLUMNS = len(RULES), len(RULES) * len(FACTORS)


class Tables(NamedTuple):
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


class Draws(NamedTuple):
    log_odds: Floats
    """Contests × questions, as are the outcomes."""
    outcomes: Bools
    errors: NDArray[np.uint16]
    """Random bits that pick a quantile, contests × forecasters × questions."""


class Totals(NamedTuple):
    equals: Floats
    """Contests × forecasters × rules × factors."""
    unequals: Floats
    """Contests × forecasters × rules."""


def tables_for(crowd: Crowd) -> Tables:
    signals = (np.arange(BINS) + 0.5 - BINS / 2) / PER_DEVIATION
    noises, levels = np.unique(crowd.noises(), return_inverse=True)
    equals = _losses(stretched(crowd.beliefs(signals, crowd.noise)[:, None], FACTORS))
    unequals = np.array([_losses(crowd.beliefs(signals, noise)[:, None]) for noise in noises])
    quantiles = normal_quantiles(QUANTILES)
    return Tables(equals, unequals, levels, noises, float(crowd.noise), float(crowd.spread), quantiles)


def _losses(reports: Floats) -> Floats:
    """From bins × factors to rows × (rules × factors)."""
    held = reports.clip(LOWEST_CHANCE, HIGHEST_CHANCE)
    by_outcome = [np.hstack([Brier().binary(reports, y), UnboundedLog().binary(held, y)]) for y in (0.0, 1.0)]
    return np.stack(by_outcome, axis=1).reshape(2 * BINS, -1)


def draw_contests(crowd: Crowd, contests: int, random: np.random.Generator) -> Draws:
    log_odds = random.normal(0, crowd.spread, (contests, crowd.scored))
    outcomes = random.random(log_odds.shape) < chance_of(log_odds)
    count = log_odds.size * crowd.forecasters
    bits = random.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
    return Draws(log_odds, outcomes, bits.reshape(contests, crowd.forecasters, crowd.scored))


def total_losses(tables: Tables, draws: Draws) -> Totals:
    contests, forecasters, questions = draws.errors.shape
    equals, unequals = np.zeros((contests, forecasters, _COLUMNS)), np.zeros((contests, forecasters, len(RULES)))
    errors, rows = np.empty(questions), np.empty(questions, np.uint32)
    _ADD_UP.sized(2 * draws.errors.size)(tables, draws, errors, rows, equals, unequals)
    return Totals(equals.reshape(contests, forecasters, len(RULES), len(FACTORS)), unequals)


@kernel
def _find_rows(draws: Draws, contest: int, errors: Floats, spread: float, noise: float, rows: Codes) -> None:
    scale = PER_DEVIATION / np.sqrt(spread**2 + noise**2)
    truths, outcomes = draws.log_odds[contest], draws.outcomes[contest]
    for question in range(len(rows)):
        signal: Any = np.int32((truths[question] + noise * errors[question]) * scale + BINS / 2)
        rows[question] = 2 * min(max(signal, 0), BINS - 1) + outcomes[question]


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


def _add_up(tables: Tables, draws: Draws, errors: Floats, rows: Codes, equals: Floats, unequals: Floats) -> None:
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
