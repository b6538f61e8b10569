"""What each forecast adds to its forecaster's opening balance under `compound`."""

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop
from truthcast.prizes.scores import Scores
from truthcast.questions.panel import History
from truthcast.scoring.over_time import CLOSING_SHARE

QUALIFYING = 0.1


def opening_points(scores: Scores) -> Ints:
    """For each of the panel's forecasts, the question's weight in points, times the forecast's exposure."""
    panel = scores.panel
    credits = np.repeat(scores.worth, panel.sizes)
    if panel.history is None:
        return credits
    return np.rint(credits * _exposures(panel.history, panel.starts)).astype(np.int64)


def _exposures(history: History, starts: Ints) -> Floats:
    """The part of a full stake that each forecaster put at risk.

    A forecast that stood at an early close is taken to stand until the scheduled one, so that how a question
    resolved does not change what its forecasters open with. But that time carries no risk, and anyone could claim it
    by forecasting between the news and the close. So it is given in full only to those who stood for `QUALIFYING` of
    the time that the question was open, and to others in proportion.
    """
    stood, stands = np.zeros((2, starts[-1]), np.int64)
    _ADD_UP_STANDING.sized(len(history.times) // 2)(history, starts, stood, stands)
    ended = np.maximum(history.ended, history.opened)
    was_open, cut_short = (
        np.repeat(span, np.diff(starts)) for span in (ended - history.opened, history.scheduled - ended)
    )
    after_close = stands * cut_short
    at_risk = stood - after_close
    earned = np.divide(at_risk, QUALIFYING * was_open, out=np.ones(len(stood)), where=at_risk < QUALIFYING * was_open)
    coverage = (at_risk + after_close * earned) / (was_open + cut_short)
    exposures: Floats = (1 - CLOSING_SHARE) * coverage + CLOSING_SHARE * stands
    return exposures


def _add_up_standing(history: History, starts: Ints, stood: Ints, stands: Ints) -> None:
    """A forecast earns all the time that is left in the window, and a withdrawal gives back what is then left."""
    for question in range(len(starts) - 1):
        first, last = history.starts[question], history.starts[question + 1]
        width = (history.cells[question + 1] - history.cells[question]) // max(last - first, 1)
        for revision in range(first, last):
            value = history.forecasts[history.cells[question] + (revision - first) * width]
            place, now_stands = starts[question] + history.seats[revision], int(value == value)
            left = max(history.scheduled[question] - history.times[revision], 0)
            stood[place] += (now_stands - stands[place]) * left
            stands[place] = now_stands


_ADD_UP_STANDING = Loop(_add_up_standing, exact=True)
