"""Expected shares under `compound`, which depend on the order of the losses and not only on their totals.

A payout is an opening share plus a gain on each question. Each question is independent of the balances before it,
so its expected gain, given those balances, is known exactly. Adding up these in place of the gains themselves
leaves the mean as it is, and removes most of the simulation's noise.

It also shows that no lie pays among equals: it raises one's expected loss, so every expected gain is negative.
Lies are therefore tried among unequals too, by the best forecaster and by the worst.
"""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, kernel
from truthcast._runtime.sweep import sweep
from truthcast.prizes.compound import usual_rate
from truthcast.scoring.intervals import mean_and_margin
from truthcast.scoring.wager import weighted_mean, winnings
from truthcast.studies.plan.contests import (
    BRIER,
    QUANTILES,
    SimulatedContests,
    draw_contests,
    loss_table,
    row_of,
    steps_per_unit,
)
from truthcast.studies.plan.crowd import FACTORS, Crowd, normal_quantiles
from truthcast.studies.plan.shares import Figures, SimulatedLie, batches

SUBTLE_FACTORS = (0.8, 0.9, 1.1, 1.25)
LIARS = {"the best": 0, "the worst": -1}
LESS_NOISE = 10
"""How many times fewer contests this needs than the other methods do."""
FEWEST_CONTESTS = 10


class _Field(NamedTuple):
    """Forecasters, and the plays to try among them. In each play, one forecaster applies one factor."""

    noises: Floats
    steps_per_unit: Floats
    expected: Floats
    """Each forecaster's expected loss on a question."""
    levels: Ints
    losses: Floats
    """Levels × rows, as in `LossTables`."""
    liars: Ints
    lying_losses: Floats
    """Plays × rows."""
    lying_expected: Floats
    quantiles: Floats


class _Room(NamedTuple):
    balances: Floats
    """Plays × forecasters."""
    losses: Floats
    expected: Floats
    rows: Ints


def compounded(crowd: Crowd, repeats: int, seed: int, **where: Any) -> Figures:
    """`where` is passed to `sweep`."""
    contests = max(repeats // LESS_NOISE, min(repeats, FEWEST_CONTESTS))
    plays = sum(len(field.liars) for field in _fields(crowd))
    steps = plays * contests * crowd.forecasters * crowd.scored
    sums = sweep(partial(_simulate_batch, crowd, seed), batches(crowd, contests), steps=steps, threads=True, **where)
    means, margins = mean_and_margin(contests, *np.sum(sums, axis=0))
    lies, first = [], len(FACTORS) + 2
    honest = {"the best": means[len(FACTORS)], "the worst": 0.0}
    for place, (liar, factor) in enumerate(((liar, factor) for liar in LIARS for factor in SUBTLE_FACTORS), first):
        pay = max(float(honest[liar]), 1 / crowd.forecasters)
        lies.append(SimulatedLie(liar, factor, float(means[place]) / pay, float(margins[place]) / pay))
    return Figures(means[:first], margins[:first], tuple(lies))


@lru_cache(maxsize=1)
def _fields(crowd: Crowd) -> tuple[_Field, _Field]:
    """Equals, and unequals. The first play among the unequals is honest."""
    lies = [(liar % crowd.forecasters, factor) for liar in LIARS.values() for factor in SUBTLE_FACTORS]
    return _field(replace(crowd, skill_spread=0.0), [(0, factor) for factor in FACTORS]), _field(crowd, [(0, 1), *lies])


def _field(crowd: Crowd, plays: list[tuple[int, float]]) -> _Field:
    noises = crowd.noises()
    distinct, levels = np.unique(noises, return_inverse=True)
    return _Field(
        noises,
        steps_per_unit(crowd.spread, noises),
        np.array([crowd.expected_loss(noise) for noise in distinct])[levels],
        levels,
        np.array([loss_table(crowd, noise)[:, BRIER] for noise in distinct]),
        np.array([liar for liar, _ in plays]),
        np.array([loss_table(crowd, noises[liar], factor)[:, BRIER] for liar, factor in plays]),
        np.array([crowd.expected_loss(noises[liar], factor) for liar, factor in plays]),
        normal_quantiles(QUANTILES),
    )


def _simulate_batch(crowd: Crowd, seed: int, batch: tuple[int, int]) -> Floats:
    contests = draw_contests(crowd, batch[1], np.random.default_rng([seed, batch[0]]))
    equals, unequals = (_shares(crowd, field, contests) for field in _fields(crowd))
    honest, liars = unequals[:, 0], _fields(crowd)[1].liars[1:]
    gains = unequals[:, np.arange(len(liars)) + 1, liars] - honest[:, liars]
    figures = np.column_stack([equals[:, :, 0], honest[:, 0], honest[:, : crowd.leaders].mean(axis=1), gains])
    return np.array([figures.sum(axis=0), (figures**2).sum(axis=0)])


def _shares(crowd: Crowd, field: _Field, contests: SimulatedContests) -> Floats:
    """Contests × plays × forecasters."""
    count, plays = crowd.forecasters, len(field.liars)
    shares = np.full((len(contests.errors), plays, count), 1 / count)
    room = _Room(np.empty((plays, count)), np.empty(count), field.expected.copy(), np.empty(count, np.int64))
    _PLAY.sized(plays * contests.errors.size)(field, contests, usual_rate(crowd.questions), room, shares)
    return shares


@kernel
def _play_question(field: _Field, play: int, rate: float, room: _Room, shares: Floats) -> None:
    liar, balances, losses, expected = field.liars[play], room.balances[play], room.losses, room.expected
    honest_loss = losses[liar]
    losses[liar], expected[liar] = field.lying_losses[play, room.rows[liar]], field.lying_expected[play]
    to_beat, expected_to_beat = weighted_mean(balances, losses), weighted_mean(balances, expected)
    for who in range(len(balances)):
        shares[who] += winnings(rate * balances[who], expected[who], expected_to_beat)
        balances[who] += winnings(rate * balances[who], losses[who], to_beat)
    losses[liar], expected[liar] = honest_loss, field.expected[liar]


def _play(field: _Field, contests: SimulatedContests, rate: float, room: _Room, shares: Floats) -> None:
    count = len(field.noises)
    for contest in range(len(shares)):
        room.balances[:] = 1 / count
        for question, truth in enumerate(contests.log_odds[contest]):
            for who in range(count):
                error = field.quantiles[contests.errors[contest, who, question] & (QUANTILES - 1)]
                signal = (truth + field.noises[who] * error) * field.steps_per_unit[who]
                room.rows[who] = row_of(signal, contests.outcomes[contest, question])
                room.losses[who] = field.losses[field.levels[who], room.rows[who]]
            for play in range(len(field.liars)):
                _play_question(field, play, rate, room, shares[contest, play])


_PLAY = Loop(_play)
