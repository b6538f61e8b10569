"""What each prize pays for skill and for lying, and what players can gain under `compound`.

    python benchmarks/prize_evidence.py [CONTESTS]

It prints the tables of docs/evidence/prizes.md. Contests come from the model of `plan`, with noise on a ladder of
even ratios, and every one is paid by the code that `prize` uses. The last table needs TRUTHCAST_DATA.
"""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import real_data

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.prizes.compound import CompoundPrize
from truthcast.prizes.methods import terms_of
from truthcast.questions.building import Questions, build_panel
from truthcast.questions.kinds import Kinds, YesNo
from truthcast.questions.panel import Panel
from truthcast.questions.revisions import Revisions
from truthcast.studies.plan.crowd import Crowd, chance_of, stretched

METHODS = ("wager", "compound", "squared", "top")
FACTORS = (0.8, 0.9, 1.1, 1.25, 1.5, 2.0)
MODEL, SIGNALS = Crowd(2, 1), np.linspace(-6, 6, 481)
WINDOW = 1000


def ladder(forecasters: int) -> np.ndarray:
    return np.geomspace(0.2, 1.2, forecasters)


def contests(noises: np.ndarray, questions: int, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Beliefs, as questions × forecasters, and outcomes."""
    random, curves = np.random.default_rng(0), [MODEL.beliefs(SIGNALS, noise) for noise in noises]
    for _ in range(count):
        truths = random.normal(0, MODEL.spread, questions)
        seen = (truths + random.normal(0, noises[:, None], (len(noises), questions))) / np.hypot(MODEL.spread, noises)[
            :, None
        ]
        beliefs = np.transpose([np.interp(row, SIGNALS, curve) for row, curve in zip(seen, curves, strict=True)])
        yield beliefs, (random.random(questions) < chance_of(truths)).astype(np.int64)


def with_margin(gains: np.ndarray, honest: float) -> str:
    return f"{gains.mean() / honest:+.1%} ±{1.96 * gains.std() / math.sqrt(len(gains)) / honest:.1%}"


class Setting(NamedTuple):
    title: str
    noises: np.ndarray
    wagers: int
    """How many independent questions there are."""
    copies: int = 1
    grouped: bool = False

    def panel(self, reports: np.ndarray, outcomes: np.ndarray) -> Panel:
        panel = load_panel(reports.repeat(self.copies, axis=0), outcomes.repeat(self.copies))
        if not self.grouped:
            return panel
        weights = np.full(len(panel.questions), 1 / self.copies)
        return replace(panel, importance=weights, nominal=weights, groups=np.arange(self.wagers).repeat(self.copies))


SETTINGS = (
    Setting("20 equals × 20", np.full(20, 0.5), 20),
    Setting("20 × 100", ladder(20), 100),
    Setting("50 × 267", ladder(50), 267),
    Setting("20 × 100, in fives that always agree, not grouped", ladder(20), 20, 5),
    Setting("The same, grouped", ladder(20), 20, 5, grouped=True),
)


def smoothed_shares(paid: CompoundPrize, expected_losses: np.ndarray) -> np.ndarray:
    """The shares, with each wager's gains replaced by their expectation given the balances before it.

    Where wagers are independent this has the same mean as the shares themselves, and far less noise.
    """
    panel, wagers = paid.scores.panel, paid.wagers
    gains = paid.gains.reshape(len(panel.questions), -1)[wagers.questions]
    opening = paid.opening[np.argsort(paid.scores.order)]
    after = (opening + gains.cumsum(axis=0))[wagers.settles]
    before = np.vstack([opening, after[:-1]]) / opening.sum()
    return before[0] + paid.rate * (before * ((before @ expected_losses)[:, None] - expected_losses)).sum(axis=0)


def cell(setting: Setting, method: str, count: int) -> str:
    """The best quarter's share, and the largest gain that the best, the middle or the worst gets from a factor."""
    terms, noises = terms_of(method), setting.noises
    liars = sorted({0, len(noises) // 2, len(noises) - 1}) if np.ptp(noises) else [0]
    plays = [(0, 1.0), *((liar, factor) for liar in liars for factor in FACTORS)]
    expected = np.tile([MODEL.expected_loss(noise) for noise in noises], (len(plays), 1))
    for row, (liar, factor) in zip(expected, plays, strict=True):
        row[liar] = MODEL.expected_loss(noises[liar], factor)
    smooth = terms.method is CompoundPrize and (setting.copies == 1 or setting.grouped)
    shares = np.empty((count, len(plays), len(noises)))
    for number, (beliefs, outcomes) in enumerate(contests(noises, setting.wagers, count)):
        for play, (liar, factor) in enumerate(plays):
            reports = beliefs.copy()
            reports[:, liar] = stretched(beliefs[:, liar], factor)
            panel = setting.panel(reports, outcomes)
            shares[number, play] = (
                smoothed_shares(terms.divide(panel), expected[play]) if smooth else terms.expected_shares(panel)
            )
    honest = shares[:, 0].mean(axis=0)
    # As in `plan`, a gain is a part of one's honest pay, or of an equal share if that is more.
    gains = [
        (shares[:, play, liar] - shares[:, 0, liar]) / max(honest[liar], 1 / len(noises))
        for play, (liar, _) in enumerate(plays)
    ]
    best = max(gains, key=np.mean)
    return f"{honest[: len(noises) // 4].sum():.0%}, {with_margin(best, 1) if best.mean() > 0 else 'none'}"


class Moves(NamedTuple):
    """Questions × forecasters. A NaN report is a skip, and a forecast stands from `since` until `until`."""

    reports: np.ndarray
    since: np.ndarray
    until: np.ndarray
    ended: np.ndarray
    """When each question closed."""
    outcomes: np.ndarray

    def shares(self) -> np.ndarray:
        count, forecasters = self.reports.shape
        made = ~np.isnan(self.reports)
        question, who, withdrawal = np.nonzero(np.stack([made, made & (self.until < self.ended[:, None])], axis=-1))
        times = np.where(withdrawal, self.until[question, who], self.since[question, who])
        said = np.where(withdrawal, np.nan, self.reports[question, who])
        revisions = Revisions(question.astype(np.uint32), who.astype(np.uint32), times, said, None)
        window = {"opened": np.zeros(count, np.int64), "scheduled": np.full(count, WINDOW), "resolved": self.ended}
        questions = Questions([f"{n:03}" for n in range(count)], Kinds.same(YesNo(), count), self.outcomes, **window)
        panel = build_panel(questions, range(forecasters), revisions, over_time=True, keep_absent=True)
        return terms_of("compound").expected_shares(panel)


def skip_the_doubtful(moves: Moves, me: int) -> None:
    moves.reports[np.abs(moves.reports[:, me] - 0.5) < 0.15, me] = np.nan


def withdraw_half_way(moves: Moves, me: int) -> None:
    moves.until[:, me] = WINDOW // 2


def wait_until_the_close(moves: Moves, me: int) -> None:
    """Also for an early close, as one could who heard the news before the organiser."""
    moves.since[:, me] = moves.ended - 1


def say_half_for(part: float) -> Callable[[Moves, int], None]:
    def play(moves: Moves, me: int) -> None:
        moves.reports[:, me], moves.until[:, me] = 0.5, int(part * WINDOW)

    return play


def say_half_at_the_close(moves: Moves, me: int) -> None:
    moves.reports[:, me], moves.since[:, me] = 0.5, moves.ended - 1


def adapt_to_the_standings(moves: Moves, me: int) -> None:
    """Exaggerate when behind an equal share, and lean towards the crowd when ahead."""
    balances = np.ones(moves.reports.shape[1])
    for reports, outcome, ended in zip(moves.reports, moves.outcomes, moves.ended, strict=True):
        behind = balances[me] < 1
        reports[me] = stretched(reports[me], 1.25) if behind else 0.9 * reports[me] + 0.1 * reports.mean()
        losses = (reports - outcome) ** 2 * (1 if ended == WINDOW else 0.9 * ended / WINDOW)
        balances *= 1 + balances @ losses / balances.sum() - losses


def sacrifice_a_friend(moves: Moves, me: int) -> None:
    moves.reports[:, FRIEND] = moves.reports[:, me] < 0.5


def bet_both_ways(moves: Moves, me: int) -> None:
    mean = (moves.reports[:, me] + moves.reports[:, FRIEND]) / 2
    moves.reports[:, me], moves.reports[:, FRIEND] = (mean + 0.1).clip(0, 1), (mean - 0.1).clip(0, 1)


def share_forecasts(moves: Moves, me: int) -> None:
    moves.reports[:, me] = moves.reports[:, FRIEND] = (moves.reports[:, me] + moves.reports[:, FRIEND]) / 2


FRIEND = 15
PLAYERS = {"Best": 0, "Middle": 10, "Worst": 19}
ALONE = {
    "Honest, from the opening": lambda moves, me: None,
    "Skips beliefs between 35% and 65%": skip_the_doubtful,
    "Withdraws half way": withdraw_half_way,
    "Forecasts just before each close": wait_until_the_close,
    "Exaggerates when behind, follows the crowd when ahead": adapt_to_the_standings,
    "Says 50% throughout": say_half_for(1),
    "Says 50% for a fifth of each window": say_half_for(0.2),
    "Says 50% just before each close": say_half_at_the_close,
}
IN_PAIRS = {
    "Pair: both honest": lambda moves, me: None,
    "Pair: the friend is wrong on purpose": sacrifice_a_friend,
    "Pair: both give the mean of their beliefs": share_forecasts,
    "Pair: ten points either side of that mean": bet_both_ways,
}


def pay_for(play: Callable[[Moves, int], None], me: int, paid: list[int], count: int) -> str:
    """In equal shares, on 20 × 100. Half of the questions close early, at a time that tells nothing."""
    random, pays = np.random.default_rng(1), []
    for beliefs, outcomes in contests(ladder(20), 100, count):
        ended = np.minimum(random.integers(2, 2 * WINDOW, len(outcomes)), WINDOW)
        moves = Moves(beliefs, np.zeros(beliefs.shape, np.int64), np.full(beliefs.shape, WINDOW), ended, outcomes)
        play(moves, me)
        pays.append(20 * moves.shares()[paid].sum())
    return f"{np.mean(pays):.2f} ±{max(1.96 * np.std(pays) / math.sqrt(count), 0.01):.2f}"


def gain_from_adapting(belief: float, rate: float) -> str:
    """The most that any strategy adds, against a crowd at 0.5 with 50 questions to go and 2% to 90% of the purse.

    It is solved backwards over a grid of shares, with the wager's formula for two players.
    """
    shares, reports = chance_of(np.linspace(-14, 14, 5601)), belief + np.linspace(-0.15, 0.15, 121)[:, None]
    yes, no = (shares * (1 + rate * (1 - shares) * (0.25 - (reports - outcome) ** 2)) for outcome in (1, 0))

    def by_report(value: np.ndarray) -> np.ndarray:
        return belief * np.interp(yes, shares, value) + (1 - belief) * np.interp(no, shares, value)

    best = honest = shares
    for _ in range(50):
        best, honest = by_report(best).max(axis=0), by_report(honest)[len(reports) // 2]
    return f"{(best / honest - 1)[(shares > 0.02) & (shares < 0.9)].max():.2%}"


def on_real_set(folder: Path) -> list[str]:
    """The size, the top scorer's pay in equal shares, and the most of the purse that ten other orders move."""
    panel, random = load_panel(folder / "forecasts.csv", folder / "outcomes.csv"), np.random.default_rng(0)
    flat, steep = (truthcast.prize(panel, purse=1, method=method) for method in ("wager", "compound"))
    count, best, due = len(flat.shares), np.argmax(flat.scores.totals), steep.scores.panel
    orders = (replace(due, scheduled=random.permutation(len(due.questions))) for _ in range(10))
    moved = max(np.abs(np.subtract(steep.terms.divide(each).shares, steep.shares)).sum() / 2 for each in orders)
    size = f"{count:,} × {steep.summary['questions']:,}"
    return [
        folder.name,
        size,
        f"{flat.shares[best] * count:.2f}",
        f"{steep.shares[best] * count:.1f}",
        f"{steep.shares[best]:.0%}",
        f"{moved:.1%}",
    ]


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(count: int) -> None:
    print_heading("Forecasters × questions", *(f"`{method}`" for method in METHODS))
    for setting in SETTINGS:
        print_row(setting.title, *(cell(setting, method, count) for method in METHODS))
    print_heading("Play", *PLAYERS)
    for plays, friends in ((ALONE, []), (IN_PAIRS, [FRIEND])):
        for title, play in plays.items():
            print_row(title, *(pay_for(play, me, [me, *friends], count // 2) for me in PLAYERS.values()))
    print_heading("Belief", "Rate 1", "Rate 0.5", "Rate 0.25")
    for belief in (0.6, 0.7, 0.8):
        print_row(f"{belief}", *(gain_from_adapting(belief, rate) for rate in (1, 0.5, 0.25)))
    if data := real_data():
        print_heading("Set", "Size", "`wager`", "`compound`", "Share", "Moved by order")
        for path in sorted(data.glob("*/outcomes.csv")):
            print_row(*on_real_set(path.parent))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3000)
