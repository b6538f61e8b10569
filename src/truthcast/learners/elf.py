"""ELF-X (Freeman et al., ICML 2020, after Witkowski et al., 2018), for forecasters who plan ahead.

Each resolved question gives one point by lottery, to forecaster i with chance (1 + mean ℓ − ℓᵢ) / K, where the mean
is over those who answered. A skip has chance 1 / K, and a late joiner is exactly one who skipped until then.
A weight is the chance of having most points, with ties broken at random.

Honesty maximises the expected weight at every later time, if a forecaster's beliefs about questions are independent
and rivals do not react to earlier outcomes. No regret bound is known.
"""

import math
from typing import ClassVar, Self, cast

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.learners.base import Learner, Setup, refuse_rate
from truthcast.learners.elf_draws import LEADERS, LOTTERIES, PLAYERS, Draws
from truthcast.learners.elf_exact import chances_of_most_points, is_small
from truthcast.learners.elf_plan import Counts
from truthcast.learners.tape import Events, Rehearsed
from truthcast.questions.panel import offsets

MOST_POINTS = 1 << 27
"""Draws × forecasters: half a gigabyte."""


class Elf(Rehearsed):
    """Exact while the contest is small, and from then on estimated from `draws` seeded runs of the lotteries."""

    name = "elf"
    truthful = True
    over_time = True
    assumes_independence = True
    draws: ClassVar[int] = 4096

    seed: int
    history: list[tuple[list[int], list[float]]]
    """Who answered each question and their losses, until sampling starts."""

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        refuse_rate(cls.name, setup.rate)
        elf = cls(cast(Floats, np.zeros((1 + cls.draws, 0), np.int32)), np.zeros(LEADERS + cls.draws))
        elf.seed, elf.history = int(setup.seed), []
        return elf

    def grown(self, forecasters: int) -> Self:
        if forecasters * self.draws > MOST_POINTS:
            raise InputError(
                f"There are too many forecasters for {self.name}: its {self.draws:,} draws could not tell them apart, "
                f"and have room for {MOST_POINTS // self.draws:,} at most. Use wsu."
            )
        return super().grown(forecasters)

    @property
    def is_exact(self) -> bool:
        return not self.totals[LOTTERIES]

    def caveats(self) -> tuple[str, ...]:
        if self.is_exact:
            return ()
        mean = 1 / self.totals[PLAYERS]
        return (
            f"{self.name}'s weights are estimated from {self.draws:,} draws (seed {self.seed}). The standard error is "
            f"{math.sqrt(mean * (1 - mean) / self.draws):.2g} for the average weight of {mean:.2g}, "
            f"and at most {0.5 / math.sqrt(self.draws):.2g} for any.",
        )

    def follow(self, events: Events) -> None:
        done, count = 0, len(events.settles)
        while done < count and self.is_exact:
            _, (settles,), who, values = events.between(done, done + 1)
            if settles:
                self._remember(who.tolist(), values.tolist())
            else:
                weights = self._exact_weights()
                values[:] = [weights.get(forecaster, 1.0) for forecaster in who.tolist()]
            done += 1
        if done < count:
            self._sampled().follow(events.between(done, count))

    def _remember(self, who: list[int], losses: list[float]) -> None:
        self.history = [*self.history, (who, losses)]
        if not is_small(len(self.history), len(self._players())):
            answered, all_losses = zip(*self.history, strict=True)
            starts, settles = offsets(np.array(list(map(len, answered)))), np.ones(len(answered), bool)
            self._sampled().follow(Events(starts, settles, np.concatenate(answered), np.concatenate(all_losses)))
            self.history = []

    def _players(self) -> dict[int, int]:
        joined = dict.fromkeys(forecaster for who, _ in self.history for forecaster in who)
        return {forecaster: player for player, forecaster in enumerate(joined)}

    def _exact_weights(self) -> dict[int, float]:
        """For those who have answered a resolved question, with a mean of 1."""
        players = self._players()
        if not players:
            return {}
        advantages = np.zeros((len(self.history), len(players)))
        for row, (who, losses) in zip(advantages, self.history, strict=True):
            row[[players[forecaster] for forecaster in who]] = np.subtract(sum(losses) / len(losses), losses)
        chances = chances_of_most_points((1 + advantages) / len(players))
        return dict(zip(players, (chances * len(players)).tolist(), strict=True))

    def _sampled(self) -> Draws:
        accounts, key = cast(Counts, self.accounts), np.random.SeedSequence(self.seed).generate_state(1, np.uint64)[0]
        return Draws(accounts[0], accounts[1:], self.totals, key)
