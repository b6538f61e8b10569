"""How each forecaster did, and why: what the server's personal page and the offline report both show."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.columns import ranks
from truthcast.contest.paying.payouts import Prize
from truthcast.contest.result import Result
from truthcast.errors import InputError
from truthcast.prizes.wager import WagerPrize
from truthcast.questions.kinds import Number
from truthcast.questions.panel import NO_CODE, Label, offsets
from truthcast.report.calibration import Calibration
from truthcast.report.confidence import FEWEST_CASES, AlikeAnswers, Confidence, claims_in, confidence_of, judged_like
from truthcast.report.opponents import first_cells

MOMENTS = 60
"""The most points on a chart of ranks or scores."""
FEWEST_IN_A_BAND = 3


class QuestionEffect(NamedTuple):
    question: Label
    title: str
    forecast: Any
    """Their last one. This, `consensus` and `outcome` are JSON values, and each has a `_text` for people."""
    forecast_text: str
    consensus: Any
    consensus_text: str
    outcome: Any
    outcome_text: str
    loss: float
    advantage: float
    """What the question added to their score."""
    shown_advantage: float
    """To three decimals, rounded so that the column adds up to the rounded score."""
    weight_change: float | None
    pay: float | None
    """In the unit of the record's `pay`. None if the prize leaves the question out, or cannot be split by question."""

    @property
    def disagrees(self) -> bool:
        """Whether it plainly moved score one way and pay the other, which rounding alone cannot explain."""
        return self.pay is not None and abs(self.pay) > 0.01 and self.pay * self.advantage < 0


class Pay(NamedTuple):
    unit: Literal["money", "share", "chance"]
    """A share of the purse and a chance of winning it are in percent."""
    total: float
    opening: float | None
    """The part that no question won or lost. None if the prize cannot be split by question."""


class RankAt(NamedTuple):
    resolved: int
    rank: int


class CalibrationBand(NamedTuple):
    cases: int
    forecast: float
    happened: float
    low: float
    high: float


@dataclass(frozen=True)
class ForecasterRecord:
    forecaster: Label
    rank: int | None
    ranked: int
    """How many forecasters have a rank."""
    score: float
    over_time: bool
    favours_yes: bool
    """Whether questions have resolved early while others wait, which tilts the record so far."""
    pay: Pay | None
    answered: int
    ahead: int
    """How many scored questions they answered, and how many of those added to their score."""
    questions: list[QuestionEffect]
    """In the order in which they were settled."""
    ranks: list[RankAt]
    """By score, from their first scored question on."""
    calibration: list[CalibrationBand]
    """Empty while there are too few questions."""
    confidence: list[Confidence]

    fewest_to_judge: ClassVar[int] = FEWEST_CASES

    def to_dict(self) -> dict[str, Any]:
        return {
            "forecaster": self.forecaster,
            "rank": self.rank,
            "score": self.score,
            "pay": self.pay and self.pay._asdict(),
            "questions": [
                {name: value for name, value in effect._asdict().items() if name != "shown_advantage"}
                for effect in self.questions
            ],
            "ranks": [moment._asdict() for moment in self.ranks],
            "calibration": [band._asdict() for band in self.calibration],
            "confidence": [finding._asdict() | {"sentence": finding.sentence} for finding in self.confidence],
        }


class Feedback:
    """What is common to all forecasters is worked out once, so each further record costs only its own rows.

    With `purse_known=False` the prize's purse is a stand-in, and pay is given as a share of it.
    """

    def __init__(self, result: Result, prize: Prize | None = None, *, purse_known: bool = True) -> None:
        if result.panel is None:
            raise InputError("A stream forgets the forecasts on resolved questions. For feedback, use run().")
        self._result, self._prize, self._purse_known = result, prize, purse_known
        self._panel = result.panel

    def of(self, forecaster: Label, most: int | None = None) -> ForecasterRecord:
        """Someone who has answered no scored question gets a record with no rank and no rows.

        With `most`, the record lists only that many questions: those that moved the score furthest.
        """
        tables, code = self._result.journal_tables, self._forecaster_numbers.get(forecaster)
        order, starts = self._rows_by_forecaster
        rows = order[:0] if code is None else order[starts[code] : starts[code + 1]]
        seats, asked = tables.seats[rows], tables.questions[rows]
        advantages = tables.entries.advantages[seats]
        pay, paid = self._pay(forecaster, asked)
        listed = np.sort(np.argsort(-np.abs(advantages), kind="stable")[:most])
        effects = (column[listed].tolist() for column in (seats, asked, _rounded_to_add_up(advantages, 3), paid))
        answers = self._answers(seats, asked)
        rank, score = self._standings.get(forecaster, (None, 0.0))
        return ForecasterRecord(
            forecaster=forecaster,
            rank=rank,
            ranked=self._result.leaderboard["rank"].count(),
            score=score or 0.0,
            over_time=self._result.over_time,
            favours_yes=bool(self._result.resolved_early and self._result.summary["open"]),
            pay=pay,
            answered=len(rows),
            ahead=int(np.count_nonzero(advantages > 0)),
            questions=list(map(self._effect, *effects)),
            ranks=self._ranks_of(forecaster) if len(rows) else [],
            calibration=_calibration(answers),
            confidence=confidence_of(answers),
        )

    def score_history(self, forecasters: Sequence[Label]) -> tuple[Ints, Floats]:
        """The questions resolved so far at some moments, and `scores[moment, forecaster]` then."""
        resolved, scores, _ = self._history
        return resolved, scores[:, [self._forecaster_numbers[name] for name in forecasters]]

    def _effect(self, seat: int, number: int, shown: float, paid: float) -> QuestionEffect:
        asked, entries, kind = self._result.asked, self._result.journal_tables.entries, self._panel.kinds[number]
        first, outcome = first_cells(self._panel, number, seat), float(asked.happened[number])
        forecast = self._panel.forecasts[first : first + kind.width].tolist()
        consensus = asked.consensus[asked.columns[number] : asked.columns[number + 1]].tolist()
        has_consensus, before = not math.isnan(consensus[0]), float(entries.shares_before[seat])
        return QuestionEffect(
            question=asked.names[number],
            title=(asked.titles[number] if asked.titles else None) or str(asked.names[number]),
            forecast=kind.plain_forecast(forecast),
            forecast_text=kind.show_forecast(forecast),
            consensus=kind.plain_forecast(consensus) if has_consensus else None,
            consensus_text=kind.show_forecast(consensus) if has_consensus else "none",
            outcome=kind.plain_outcome(outcome),
            outcome_text=kind.show_outcome(outcome),
            loss=float(entries.losses[seat]),
            advantage=float(entries.advantages[seat]),
            shown_advantage=shown,
            weight_change=float(entries.shares_after[seat]) / before - 1 if before > 0 else None,
            pay=None if math.isnan(paid) else paid,
        )

    def _answers(self, seats: Ints, asked: Ints) -> list[AlikeAnswers]:
        panel, answers = self._panel, []
        ways, firsts, independence = self._ways[asked], first_cells(panel, asked, seats), self._independence(asked)
        for way in np.unique(ways).tolist():
            alike = np.flatnonzero(ways == way)
            kind = panel.kinds[asked[alike[0]]]
            forecasts = panel.forecasts[firsts[alike, None] + np.arange(kind.width)]
            answers.append(AlikeAnswers(kind, forecasts, panel.happened[asked[alike]], independence[alike]))
        return answers

    def _pay(self, forecaster: Label, asked: Ints) -> tuple[Pay | None, Floats]:
        """With each question's part or NaN, to two decimals that add up to the total less the opening."""
        prize, parts = self._prize, np.full(len(asked), np.nan)
        if prize is None or forecaster not in self._prize_places:
            return None, parts
        place, is_lottery = self._prize_places[forecaster], prize.terms.method.lottery
        if prize.cents and self._purse_known:
            pay, scale = Pay("money", prize.cents[place] / 100, None), 1.0
        else:
            unit: Literal["share", "chance"] = "chance" if is_lottery else "share"
            pay, scale = Pay(unit, round(100 * prize.shares[place], 2), None), 100 * 100 / prize.purse_cents
        if "amount" in prize.breakdown.columns:
            column = "amount"
        elif pay.unit == "chance" and isinstance(prize.division, WagerPrize):  # whose chances add up as amounts do
            column, scale = "chance", 100
        else:
            return pay, parts
        starts, questions = self._breakdown_rows
        own = slice(starts[place], starts[place + 1])
        rounded = _rounded_to_add_up(prize.breakdown[column][own].to_numpy() * scale, 2)
        _, among_asked, among_paid = np.intersect1d(asked, questions[own], assume_unique=True, return_indices=True)
        parts[among_asked] = rounded[among_paid]
        return pay._replace(opening=round(pay.total - float(rounded.sum()), 2)), parts

    def _independence(self, asked: Ints) -> Floats:
        if self._panel.groups is None:
            return np.ones(len(asked))
        groups = self._panel.groups[asked]
        _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        return np.where(groups == NO_CODE, 1.0, 1 / sizes[members])

    def _ranks_of(self, forecaster: Label) -> list[RankAt]:
        resolved, _, places = self._history
        own = places[:, self._forecaster_numbers[forecaster]]
        return [RankAt(count, rank) for count, rank in zip(resolved.tolist(), own.tolist(), strict=True) if rank]

    @cached_property
    def _history(self) -> tuple[Ints, Floats, Ints]:
        """At each moment: the questions resolved, everyone's score, and their rank or 0 for none."""
        tables, count = self._result.journal_tables, len(self._forecaster_numbers)
        settled = np.cumsum(np.diff(tables.questions, prepend=-1) != 0)
        resolved = np.unique(np.linspace(0, settled.max(initial=0), MOMENTS).round().astype(np.int64))
        cells = resolved.searchsorted(settled) * count + self._who
        scores, answered = (
            np.bincount(cells, amounts, len(resolved) * count).reshape(len(resolved), count).cumsum(axis=0)
            for amounts in (tables.entries.advantages[tables.seats], None)
        )
        places = np.zeros(scores.shape, np.int64)
        for moment, has_answered in enumerate(answered > 0):
            places[moment, has_answered] = ranks(scores[moment, has_answered]).to_numpy()
        return resolved, scores, places

    @cached_property
    def _ways(self) -> Ints:
        """For each question, a code that it shares with those that are judged like it."""
        kinds, codes = self._panel.kinds, dict[Hashable, int]()
        return np.array([codes.setdefault(judged_like(kind), len(codes)) for kind in kinds.distinct], np.int64)[
            kinds.codes
        ]

    @cached_property
    def _who(self) -> Ints:
        """The forecaster of each row of the journal."""
        return self._panel.codes()[self._result.journal_tables.seats].astype(np.int64)

    @cached_property
    def _rows_by_forecaster(self) -> tuple[Ints, Ints]:
        """The journal's rows with each forecaster's together, and where each forecaster's start."""
        counts = np.bincount(self._who, minlength=len(self._forecaster_numbers))
        return np.argsort(self._who.astype(np.min_scalar_type(len(counts))), kind="stable"), offsets(counts)

    @cached_property
    def _breakdown_rows(self) -> tuple[Ints, Ints]:
        """Where each forecaster's rows of the prize's breakdown start, and the question of each row."""
        assert self._prize is not None
        places, questions = (
            self._prize.breakdown[column].replace_strict(numbers, return_dtype=pl.Int64).to_numpy()
            for column, numbers in (("forecaster", self._prize_places), ("question", _numbered(self._panel.questions)))
        )
        return offsets(np.bincount(places, minlength=len(self._prize_places))), questions

    @cached_property
    def _prize_places(self) -> dict[Label, int]:
        return _numbered(self._prize.forecasters if self._prize else [])

    @cached_property
    def _standings(self) -> dict[Label, tuple[int | None, float | None]]:
        return {
            name: (rank, score) for name, rank, score in self._result.leaderboard["forecaster", "rank", "score"].rows()
        }

    @cached_property
    def _forecaster_numbers(self) -> dict[Label, int]:
        return _numbered(self._panel.forecasters)


def _calibration(answers: Sequence[AlikeAnswers]) -> list[CalibrationBand]:
    """A lone guess is left out: all that it claims is to be too high as often as too low."""
    answers = [each for each in answers if not (isinstance(each.kind, Number) and each.kind.is_point)]
    if sum(len(each.outcomes) for each in answers) < FEWEST_CASES:
        return []
    bands = Calibration.of(*map(np.concatenate, zip(*map(claims_in, answers), strict=True)))
    columns = (getattr(bands, name).tolist() for name in CalibrationBand._fields)
    return [band for band in map(CalibrationBand, *columns) if band.cases >= FEWEST_IN_A_BAND]


def _rounded_to_add_up(values: Floats, decimals: int) -> Floats:
    """Round the running total, not each value, so that someone who adds the column gets the total that is shown.

    >>> _rounded_to_add_up(np.array([0.333, 0.333, 0.334]), 2)
    array([0.33, 0.34, 0.33])
    """
    return np.diff(np.cumsum(values).round(decimals), prepend=0).round(decimals)


def _numbered(names: Iterable[Label]) -> dict[Label, int]:
    return {name: number for number, name in enumerate(names)}
