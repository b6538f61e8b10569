"""NumPy input: a questions × forecasters (× options) array, or long arrays of integer codes."""

from typing import Any

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.compiled import Loop
from truthcast.errors import InputError
from truthcast.questions.building import Answers, Questions, build_panel
from truthcast.questions.chances import as_floats, check_chances, check_outcomes, refuse_first, rescaled
from truthcast.questions.kinds import Choice, Kinds, YesNo
from truthcast.questions.panel import UNRESOLVED, Panel, offsets

MAX_FORECASTERS = 20_000_000
"""A higher code is an identifier, and would cost memory for every unused code below it."""


def panel_from_arrays(forecasts: Any, outcomes: Any) -> Panel:
    """`forecasts` is an array in which NaN is a skip, or a tuple (question, forecaster, probability)."""
    if outcomes is None:
        raise InputError("Give the outcomes too: one number for each question, NaN while it is open.")
    return _from_codes(forecasts, outcomes) if isinstance(forecasts, tuple) else _from_grid(forecasts, outcomes)


def _from_grid(forecasts: Any, outcomes: Any) -> Panel:
    grid = as_floats(forecasts, "forecasts")
    if grid.ndim not in (2, 3) or 0 in grid.shape or grid.shape[2:] == (1,):
        raise InputError(
            f"The forecasts have shape {grid.shape}. Give questions × forecasters, with a third axis for options."
        )
    questions, forecasters = grid.shape[:2]
    width = grid.shape[2] if grid.ndim == 3 else 1
    grid, has_gaps = _checked(grid, width)
    if not has_gaps:
        return _panel(np.arange(questions + 1) * forecasters, None, grid, forecasters, width, outcomes)
    starts = offsets(np.count_nonzero(~np.isnan(grid.reshape(questions, forecasters, width)[..., 0]), axis=1))
    # One spare place lets the loop write before it knows whether the cell was a skip.
    who, reports = np.empty(starts[-1] + 1, np.uint32), np.empty((starts[-1] + 1) * width)
    _SQUEEZE.sized(grid.size // 8)(grid.reshape(questions, -1), width, who, reports)
    return _panel(starts, who[:-1], reports[:-width], forecasters, width, outcomes)


def _from_codes(columns: tuple[Any, ...], outcomes: Any) -> Panel:
    if len(columns) != 3:
        raise InputError("Give long arrays as (question codes, forecaster codes, probabilities).")
    question, forecaster, chances = (
        np.asarray(columns[0]),
        np.asarray(columns[1]),
        as_floats(columns[2], "forecasts"),
    )
    if chances.ndim not in (1, 2) or not question.shape == forecaster.shape == chances.shape[:1] or not chances.size:
        raise InputError("The question codes, forecaster codes and probabilities need one equal length, above 0.")
    width = chances.shape[1] if chances.ndim == 2 else 1
    chances, has_gaps = _checked(chances, width)
    questions = np.size(outcomes)
    if question.dtype.kind not in "iu" or forecaster.dtype.kind not in "iu":
        raise InputError(
            f"The codes are {question.dtype} and {forecaster.dtype}. Give integers, or pass names in a data frame."
        )
    remedy = f"Number the forecasters from 0, up to at most {MAX_FORECASTERS:,}."
    forecasters = _highest_code(forecaster, MAX_FORECASTERS, "forecaster codes", remedy) + 1
    given = question
    if has_gaps:
        answered = ~np.isnan(chances.reshape(-1, width)[:, 0])
        question, forecaster, chances = question[answered], forecaster[answered], chances[answered]
    starts, who = np.empty(questions + 1, np.int64), np.empty(len(question), np.uint32)
    rows_of = _ROWS.sized(len(question) // 4)
    stuck = rows_of(question, forecaster, starts, who, np.full(forecasters, -1, np.int32))
    if stuck >= 0:
        _highest_code(given, questions, "question codes", "Each must be a position in the outcomes.")
        order = np.empty(len(question), np.int64)
        _ORDER.sized(len(question) // 8)(question, offsets(np.bincount(question, minlength=questions)), order)
        question, forecaster, chances = question[order], forecaster[order], chances[order]
        stuck = rows_of(question, forecaster, starts, who, np.full(forecasters, -1, np.int32))
    if stuck >= 0:
        raise InputError(f"Forecaster {forecaster[stuck]} answers question {question[stuck]} twice. Keep one forecast.")
    return _panel(starts, who, chances, forecasters, width, outcomes)


def _highest_code(codes: Any, limit: int, name: str, remedy: str) -> int:
    highest = int(codes.view(f"u{codes.itemsize}").max())  # a negative code reads as a huge one
    if highest >= min(limit, np.iinfo(codes.dtype).max + 1):
        refuse_first((codes < 0) | (codes >= limit), codes, name, remedy)
    return highest


def _checked(chances: Floats, width: int) -> tuple[Floats, bool]:
    has_gaps = check_chances(chances, "forecasts", skips=True)
    if width == 1:
        return chances, has_gaps
    if has_gaps:
        gaps = np.isnan(chances)
        remedy = "Give every option a probability, or make them all NaN to skip the question."
        refuse_first(gaps & ~gaps.all(axis=-1, keepdims=True), chances, "forecasts", remedy)
    return rescaled(chances, "forecasts"), has_gaps


def _panel(starts: Ints, who: Codes | None, reports: Floats, forecasters: int, width: int, outcomes: Any) -> Panel:
    questions, happened = len(starts) - 1, as_floats(outcomes, "outcomes")
    if happened.shape != (questions,):
        raise InputError(f"The outcomes have shape {happened.shape}. Give one for each of {questions} questions.")
    unresolved = np.isnan(happened)
    known = np.where(unresolved, 0, happened)
    check_outcomes(known, max(width, 2), "outcomes")
    kind = Choice(tuple(map(str, range(width)))) if width > 1 else YesNo()
    codes = np.where(unresolved, UNRESOLVED, known.astype(np.int64))
    asked = Questions(range(questions), Kinds.same(kind, questions), codes, in_turn=True)
    return build_panel(asked, range(forecasters), Answers(starts, who, reports.reshape(-1)))


def _squeeze(grid: Floats, width: int, who: Codes, reports: Floats) -> None:
    place = 0
    for question in range(len(grid)):
        row = grid[question]
        for forecaster in range(len(row) // width):
            first = row[forecaster * width]
            who[place], reports[place * width] = forecaster, first
            for option in range(1, width):
                reports[place * width + option] = row[forecaster * width + option]
            place += int(first == first)


def _order(question: Any, next_place: Ints, order: Ints) -> None:
    for row in range(len(question)):
        order[next_place[question[row]]] = row
        next_place[question[row]] += 1


def _rows(question: Any, forecaster: Any, starts: Ints, who: Codes, last_answered: Any) -> int:
    """Fill `starts` and `who`. Returns the first place that is out of order or a repeat, or else −1."""
    place = 0
    for number in range(len(starts) - 1):
        starts[number] = place
        while place < len(who) and question[place] == number:
            code = who[place] = np.uint32(forecaster[place])
            if last_answered[code] == number:
                return place
            last_answered[code] = number
            place += 1
    starts[-1] = place
    return place if place < len(who) else -1


_SQUEEZE, _ORDER, _ROWS = Loop(_squeeze), Loop(_order), Loop(_rows)
