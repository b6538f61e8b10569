"""`i-elf`: a lottery for each question, and the purse to whoever wins most, with a last draw for a tie.

In a question's lottery, each forecaster holds `POINTS` tickets plus their points on that question.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import comb, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.prizes.base import Payout, PrizeMethod, PrizeNote
from truthcast.prizes.draws import PRIZE, Draw, Urn
from truthcast.prizes.scores import Scores
from truthcast.scoring.exact import POINTS
from truthcast.scoring.guarantees import Guarantee

EXACT_STEPS = 300_000
"""The most work for which chances are worked out exactly. Beyond it they are estimated; the draw is always exact."""
PICKS = 20_000_000
FEWEST_TRIALS, MOST_TRIALS = 10_000, 400_000
BATCH_CELLS = 1 << 24
MOST_QUESTIONS, MOST_HOLDINGS = 100_000, 200_000_000


class IElfPrize(PrizeMethod):
    name = "i-elf"
    description = "A draw on each question, in which a better forecast has a better chance; most wins takes the purse."
    guarantee = Guarantee(
        promise="Honest forecasts maximise the chance of winning.",
        conditions=("Beliefs about the questions must be independent.",),
        truthful=True,
        needs_independence=True,
    )
    lottery = True

    @classmethod
    def bound(cls, rate: float | None) -> float:
        return 0.0

    @cached_property
    def tickets(self) -> None:
        return None

    @cached_property
    def shares(self) -> list[float]:
        return list(self._chances[0].tolist())

    def draw(self, urn: Urn) -> list[Draw]:
        """Every question's draw, then the one among those with most wins."""
        draws = [urn.draw(label, self.scores.names, tickets.cumsum()) for label, tickets in lotteries(self.scores)]
        wins = Counter(draw.winner for draw in draws)
        most = max(wins.values())
        leaders = sorted(name for name, count in wins.items() if count == most)
        return [*draws, urn.draw(PRIZE, leaders, range(1, len(leaders) + 1))]

    def notes(self) -> list[PrizeNote]:
        margin = self._chances[1]
        text = f"The chances are estimates, to within {margin:.2%} at 95%. The draw does not use them."
        return [PrizeNote(text)] if margin else []

    def payout_columns(self, purse: float, draws: Sequence[Draw]) -> dict[str, list[Any]]:
        wins = Counter(draw.winner for draw in draws[:-1])
        return {"wins": [wins[name] for name in self.scores.names]} if draws else {}

    def breakdown_columns(self, purse: float) -> dict[str, Floats]:
        return {"chance": (1 + self.scores.points / POINTS) / len(self.scores.names)}

    def explanation(self, payout: Payout, purse: float, draws: Sequence[Draw]) -> str:
        won = [draw.label for draw in draws[:-1] if draw.winner == self.scores.names[payout.place]]
        drawn = f" Won: {listed(won, len(won))}." if draws else ""
        return f"Each question is a lottery, in which a skip has the chance {1 / len(self.scores.names):.4%}.{drawn}"

    @cached_property
    def _chances(self) -> tuple[Floats, float]:
        return chances(self.scores)


def lotteries(scores: Scores) -> Iterator[tuple[str, Ints]]:
    """Each question's label and tickets, in the order of the labels."""
    panel = scores.panel
    labels = {f"question {panel.questions[question]}": question for question in np.flatnonzero(scores.scored).tolist()}
    for label, question in sorted(labels.items()):
        row = slice(panel.starts[question], panel.starts[question + 1])
        tickets = np.full(len(scores.names), POINTS)
        tickets[scores.who[row]] += np.maximum(scores.points[row], -POINTS)
        yield label, tickets


def chances(scores: Scores) -> tuple[Floats, float]:
    """Each forecaster's chance of the purse, and the widest 95% margin of error: 0 when they are exact."""
    forecasters, questions = len(scores.names), int(np.count_nonzero(scores.scored))
    if questions > MOST_QUESTIONS or forecasters * questions > MOST_HOLDINGS:
        raise InputError(
            f"i-elf takes at most {MOST_QUESTIONS:,} questions, and {MOST_HOLDINGS:,} questions times forecasters. "
            "Use another method."
        )
    if min(forecasters, questions) < 20 and forecasters**2 * comb(questions + forecasters, questions) <= EXACT_STEPS:
        return _exact_chances(scores), 0.0
    trials = min(max(PICKS // (questions + forecasters // 10), FEWEST_TRIALS), MOST_TRIALS)
    estimates = _alike_for_equals(scores, _estimated_chances(scores, trials))
    return estimates, 1.96 * sqrt((estimates * (1 - estimates)).max() / trials)


def _exact_chances(scores: Scores) -> Floats:
    tallies = {(0,) * len(scores.names): 1.0}
    for _, tickets in lotteries(scores):
        odds = (tickets / tickets.sum()).tolist()
        following: dict[tuple[int, ...], float] = defaultdict(float)
        for wins, chance in tallies.items():
            for winner, share in enumerate(odds):
                following[(*wins[:winner], wins[winner] + 1, *wins[winner + 1 :])] += chance * share
        tallies = following
    return _credit_leaders(np.array(list(tallies)), np.array(list(tallies.values())))


def _estimated_chances(scores: Scores, trials: int) -> Floats:
    bits = np.random.PCG64(0)  # unlike a Generator's, a bit generator's stream is fixed across versions
    count = len(scores.names)
    batch, estimates = max(BATCH_CELLS // count, 1), np.zeros(count)
    for done in range(0, trials, batch):
        size = min(batch, trials - done)
        wins, rows = np.zeros(size * count, np.int32), np.arange(size) * count
        for _, tickets in lotteries(scores):
            ends = tickets.cumsum()
            drawn = ((bits.random_raw(size) >> 11) * 2.0**-53 * float(ends[-1])).astype(np.int64)
            wins[rows + ends[:-1].searchsorted(drawn, "right")] += 1
        estimates += _credit_leaders(wins.reshape(size, count), np.full(size, 1 / trials))
    return estimates


def _credit_leaders(wins: NDArray[np.integer], likelihoods: Floats) -> Floats:
    """Share each row's likelihood among those with most wins in it."""
    rows, leaders = np.nonzero(wins == wins.max(axis=1, keepdims=True))
    return np.bincount(leaders, (likelihoods / np.bincount(rows))[rows], wins.shape[1]).astype(float)


def _alike_for_equals(scores: Scores, estimates: Floats) -> Floats:
    """Those who hold the same tickets in every lottery have the same chance, so pool their estimates."""
    kinds = np.zeros(len(estimates), np.int64)
    for _, tickets in lotteries(scores):
        held = np.unique(tickets, return_inverse=True)[1]
        kinds = np.unique(kinds * len(kinds) + held, return_inverse=True)[1]
        if kinds.max() == len(kinds) - 1:
            break
    return (np.bincount(kinds, estimates) / np.bincount(kinds))[kinds].astype(float)
