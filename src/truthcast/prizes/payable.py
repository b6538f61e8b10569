"""The contests on which no prize can be paid, each with what to do about it."""

from collections.abc import Sequence

import numpy as np

from truthcast._runtime.arrays import Bools
from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.prizes.scores import Scores
from truthcast.questions.kinds import Kind, Number, YesNo
from truthcast.questions.panel import Panel

MOST = 10**6
"""Of questions and of forecasters: beyond it, sums of points would not fit in 64 bits."""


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
        _refuse(
            panel,
            answered & (True if panel.published is None else np.isnan(panel.published)),
            "To correct for drift, a prize needs the chance that was published, and there is none for {questions}. "
            "Give it in a column `published` of the outcomes.",
        )


def check_kind(kind: Kind, questions: Sequence[str], *, peer: bool, drift: float) -> None:
    if problem := _problem(kind, peer, drift):
        raise InputError(problem.format(questions=listed(questions)))


def _problem(kind: Kind, peer: bool, drift: float) -> str | None:
    """Why a prize cannot be paid on this kind of question, with a place for the names of the questions."""
    if drift and not isinstance(kind, YesNo):
        return "A prize can correct for drift only on yes/no questions, and so not on {questions}."
    if isinstance(kind, Number) and peer:
        return "Forecasts of a number have no peer score, so it cannot be paid on {questions}. Use --rule brier."
    if isinstance(kind, Number) and kind.low is None:
        return (
            "A prize on a number or a date needs a declared range, which sets how much a miss costs, and there is "
            "none for {questions}. Give the `low` and `high` that were announced, in the outcomes. A range taken "
            "from the forecasts would let forecasters set their own stakes."
        )
    return None


def _refuse(panel: Panel, faulty: Bools, problem: str) -> None:
    if faulty.any():
        names = [str(panel.questions[number]) for number in np.flatnonzero(faulty).tolist()]
        raise InputError(f"{problem.format(questions=listed(names))} Nothing was paid.")
