"""ELF-X (Freeman et al., ICML 2020, after Witkowski et al., 2018), for forecasters who plan ahead.

Each resolved question gives one point by lottery, to forecaster i with chance (1 + mean ℓ − ℓᵢ) / K, where the mean
is over those who answered. A skip has chance 1 / K, and a late joiner is exactly one who skipped until then.
A weight is the chance of having most points, with ties broken at random.

Honesty maximises the expected weight at every later time, if a forecaster's beliefs about questions are independent
and rivals do not react to earlier outcomes. No regret bound is known.
"""

import math
from typing import ClassVar, Self

import numpy as np

from truthcast._runtime.state import Scalars, padded, scalars
from truthcast.errors import InputError
from truthcast.learners.base import Learner, Setup, refuse_rate
from truthcast.learners.elf_draws import LotteryRuns
from truthcast.learners.elf_exact import chances_of_most_points, is_small
from truthcast.learners.elf_plan import Counts
from truthcast.learners.two_pass import LearnerEvents, TwoPassLearner
from truthcast.questions.panel import offsets
from truthcast.scoring.guarantees import Guarantee

MOST_POINTS = 1 << 27
"""Draws × forecasters: half a gigabyte."""


class Elf(TwoPassLearner):
    """Exact while the contest is small, and from then on estimated from `draws` seeded runs of the lotteries."""

    name = "elf"
    description = "Each question gives one point by lottery. A weight is the chance of having most points."
    guarantee = Guarantee(
        "An honest forecast has the best chance of each question's point, so it gives the highest expected weight "
        "at every later time, even for someone who plans ahead.",
        ("A forecaster's beliefs about different questions are independent, and rivals do not react to outcomes.",),
        truthful=True,
        needs_independence=True,
    )
    over_time = True
    draws: ClassVar[int] = 4096

    seed: int
    players: Counts
    points: Counts
    leaders: Counts
    totals: Scalars
    """These four are the state of `LotteryRuns`."""
    history: list[tuple[list[int], list[float]]]
    """Who answered each question and their losses, until sampling starts."""

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        refuse_rate(cls.name, setup.rate)
        elf = cls()
        elf.players, elf.points = np.zeros(0, np.int32), np.zeros((cls.draws, 0), np.int32)
        elf.leaders, elf.totals = np.zeros(cls.draws, np.int32), scalars(lotteries=0, players=0)
        elf.seed, elf.history = int(setup.seed), []
        return elf

    def grown(self, forecasters: int) -> Self:
        if forecasters * self.draws > MOST_POINTS:
            raise InputError(
                f"There are too many forecasters for {self.name}: its {self.draws:,} draws could not tell them apart, "
                f"and have room for {MOST_POINTS // self.draws:,} at most. Use wsu."
            )
        grown = super().grown(forecasters)
        grown.players, grown.points = padded(self.players, forecasters), padded(self.points, forecasters)
        return grown

    @property
    def is_exact(self) -> bool:
        return not self.totals["lotteries"]

    def caveats(self) -> tuple[str, ...]:
        if self.is_exact:
            return ()
        mean = 1 / self.totals["players"]
        return (
            f"{self.name}'s weights are estimated from {self.draws:,} draws (seed {self.seed}). The standard error is "
            f"{math.sqrt(mean * (1 - mean) / self.draws):.2g} for the average weight of {mean:.2g}, "
            f"and at most {0.5 / math.sqrt(self.draws):.2g} for any.",
        )

    def follow(self, events: LearnerEvents) -> None:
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
            self._sampled().follow(LearnerEvents(starts, settles, np.concatenate(answered), np.concatenate(all_losses)))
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

    def _sampled(self) -> LotteryRuns:
        key = np.random.SeedSequence(self.seed).generate_state(1, np.uint64)[0]
        return LotteryRuns(self.players, self.points, self.leaders, self.totals, key)
