"""Random contests, and ways to play one through each interface."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

import truthcast

START = datetime(2026, 1, 1, tzinfo=UTC)


class Contest(NamedTuple):
    grid: np.ndarray
    outcomes: np.ndarray
    closed: np.ndarray
    resolved: np.ndarray

    @property
    def width(self):
        return self.grid.shape[2] if self.grid.ndim == 3 else 1

    def answers(self, question):
        row = self.grid[question]
        return {
            f"f{code:02}": dict(zip("abcd", row[code].tolist(), strict=False)) if self.width > 1 else float(row[code])
            for code in range(len(row))
            if not np.isnan(row[code]).any()
        }

    def label(self, question):
        outcome = int(self.outcomes[question])
        return "abcd"[outcome] if self.width > 1 else str(outcome)


def random_contest(seed, questions=12, forecasters=4, width=1, skips=0.3, overlap=False):
    """Everyone answers something and every question is answered. The last forecaster joins late."""
    random = np.random.default_rng(seed)
    shape = (questions, forecasters)
    grid = random.dirichlet(np.ones(width), shape) if width > 1 else random.random(shape)
    if skips:
        skipped = random.random(shape) < skips
        skipped[np.arange(questions), random.integers(0, forecasters - 1, questions)] = False
        skipped[: questions // 3, -1], skipped[-1] = True, False
        grid[skipped] = np.nan
    closed = np.sort(random.integers(0, questions, questions)) if overlap else np.arange(questions)
    resolved = closed + random.integers(0, 5, questions) * overlap
    return Contest(grid, random.integers(0, max(width, 2), questions), closed, resolved)


def day(number):
    return START + timedelta(days=float(number))


def frames(contest):
    rows = [
        {"question": f"q{question:03}", "forecaster": name, "probability": chance}
        | ({"option": option} if option else {})
        for question in range(len(contest.grid))
        for name, forecast in contest.answers(question).items()
        for option, chance in (forecast.items() if contest.width > 1 else [(None, forecast)])
    ]
    outcomes = [
        {
            "question": f"q{question:03}",
            "outcome": contest.label(question),
            "closed_at": day(closed),
            "resolved_at": day(resolved),
        }
        for question, (closed, resolved) in enumerate(zip(contest.closed, contest.resolved, strict=True))
    ]
    return pl.DataFrame(rows), pl.DataFrame(outcomes)


def streamed(contest, between=lambda stream: stream, **settings):
    """Feed the contest day by day, passing the stream through `between` after each day."""
    stream = truthcast.Tournament(horizon=contest.grid.shape[:2], **settings)
    options = list("abcd"[: contest.width]) if contest.width > 1 else None
    for question, closed in enumerate(contest.closed):
        stream.ask(f"q{question:03}", options=options, scheduled_close_at=day(closed))
    for today in range(contest.resolved.max() + 1):
        for question in np.flatnonzero(contest.closed == today):
            stream.forecasts(f"q{question:03}", contest.answers(question), time=day(today))
        due = np.flatnonzero(contest.resolved == today)
        stream.resolve({f"q{question:03}": contest.label(question) for question in due}, time=day(today))
        stream = between(stream)
    return stream


def assert_same(one, other, tolerance=1e-9):
    """Two results agree on the leaderboard, every consensus and the summary."""
    columns = [name for name in one.leaderboard.columns if name in other.leaderboard.columns and name != "forecaster"]
    boards = [result.leaderboard.sort("forecaster").select(columns).to_numpy() for result in (one, other)]
    np.testing.assert_allclose(*boards, atol=tolerance, rtol=0)
    for name in ("consensus", "losses"):
        np.testing.assert_allclose(getattr(one.asked, name), getattr(other.asked, name), atol=tolerance, rtol=tolerance)
    assert one.summary == pytest.approx(other.summary, abs=tolerance, rel=0)
