"""The contests on which no prize can be paid, each with what to do about it."""

import numpy as np

from truthcast._runtime.arrays import Bools
from truthcast._runtime.wording import listed, quoted
from truthcast.errors import InputError
from truthcast.prizes.base import PrizeNote
from truthcast.prizes.scores import Scores
from truthcast.questions.kinds import Kind, Number, YesNo
from truthcast.questions.panel import Panel

MOST = 10**6
"""Of questions and of forecasters: beyond it, sums of points would not fit in 64 bits."""

_NO_RANGE = PrizeNote(
    "A prize on a number or a date needs a declared range, which sets how much a miss costs, and there is none for "
    "{questions}.",
    "Give the `low` and `high` that were announced, in the outcomes. A range taken from the forecasts would let "
    "forecasters set their own stakes.",
)
_NO_PEER_SCORE = PrizeNote(
    "Forecasts of a number have no peer score, so this method cannot pay on {questions}.", "Use --rule brier."
)
_NOT_YES_NO = PrizeNote(
    "A prize can correct for drift only on yes/no questions, and so not on {questions}.",
    "Pay for those with a prize of their own.",
)
_UNPUBLISHED = PrizeNote(
    "To correct for drift, a prize needs the chance that was published, and there is none for {questions}.",
    "Give it in a column `published` of the outcomes.",
)


def check_payable(scores: Scores) -> None:
    panel = scores.panel
    if max(len(panel.questions), len(panel.forecasters)) > MOST:
        raise InputError(f"A prize takes at most {MOST:,} questions and {MOST:,} forecasters. Split the contest.")
    answered = scores.scored & (panel.sizes > 0)
    if not answered.any():
        raise InputError(
            "No resolved question has a forecast and a weight above 0, so there is nothing to pay a prize on. "
            "Give the outcomes, or wait for a question to resolve. Nothing was paid."
        )
    problems = [_problem(kind, scores.rule is None, scores.drift) for kind in panel.kinds.distinct]
    for problem in dict.fromkeys(filter(None, problems)):
        _refuse(panel, answered & np.array([each == problem for each in problems])[panel.kinds.codes], problem)
    if scores.drift:
        _refuse(panel, answered & (True if panel.published is None else np.isnan(panel.published)), _UNPUBLISHED)


def check_kind(kind: Kind, question: str, *, peer: bool, drift: float) -> None:
    if problem := _problem(kind, peer, drift):
        raise InputError(problem.finding.format(questions=quoted(question)))


def _problem(kind: Kind, peer: bool, drift: float) -> PrizeNote | None:
    if drift and not isinstance(kind, YesNo):
        return _NOT_YES_NO
    if isinstance(kind, Number) and peer:
        return _NO_PEER_SCORE
    return _NO_RANGE if isinstance(kind, Number) and kind.low is None else None


def _refuse(panel: Panel, faulty: Bools, problem: PrizeNote) -> None:
    if faulty.any():
        names = listed([str(panel.questions[number]) for number in np.flatnonzero(faulty).tolist()])
        raise InputError(f"{problem.finding.format(questions=names)} {problem.advice} Nothing was paid.")
