"""NumPy input: a questions × forecasters (× options) array, or long arrays of integer codes."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.compiled import Loop
from truthcast._runtime.cores import in_shares, largest
from truthcast._runtime.wording import counted
from truthcast.errors import InputError
from truthcast.questions.building import Answers, Questions, build_panel
from truthcast.questions.chances import as_floats, check_chances, check_outcomes, refuse_first, rescaled
from truthcast.questions.kinds import LARGEST, Date, Kind, Kinds, Number, kind_of
from truthcast.questions.losses import NUMBERS
from truthcast.questions.panel import UNRESOLVED, Panel, offsets

MAX_FORECASTERS = 20_000_000
"""A higher code is an identifier, and would cost memory for every unused code below it."""


def panel_from_arrays(
    forecasts: Any, outcomes: Any, *, kind: str | Kind | None = None, levels: Sequence[float] | None = None
) -> Panel:
    """`forecasts` is an array in which NaN is a skip, or a tuple (question, forecaster, forecast)."""
    if outcomes is None:
        raise InputError("Give the outcomes too: one number for each question, NaN while it is open.")
    is_long = isinstance(forecasts, tuple)
    if is_long and len(forecasts) != 3:
        raise InputError("Give long arrays as (question codes, forecaster codes, forecasts).")
    values = as_floats(forecasts[2] if is_long else forecasts, "forecasts")
    axes = 1 if is_long else 2
    if values.ndim not in (axes, axes + 1) or 0 in values.shape:
        wanted = "one for each pair of codes" if is_long else "questions × forecasters"
        raise InputError(f"The forecasts have shape {values.shape}. Give {wanted}, and one more axis for options.")
    declared = _declared(kind, levels, values.shape[axes] if values.ndim > axes else None)
    notes: list[str] = []
    values, has_gaps = _checked(values, declared, notes)
    if is_long:
        answers, forecasters = _from_codes(forecasts[0], forecasts[1], values, has_gaps, np.size(outcomes))
    else:
        answers, forecasters = _from_grid(values, declared.width, has_gaps), values.shape[1]
    return build_panel(
        _questions(declared, outcomes, len(answers.starts) - 1), range(forecasters), answers, notes=notes
    )


def _declared(kind: str | Kind | None, levels: Sequence[float] | None, last_axis: int | None) -> Kind:
    if isinstance(kind, Kind):
        declared = kind
    elif levels is not None or kind in (Number.name, Date.name):
        declared = kind_of(levels=levels, name=kind)
    else:
        declared = kind_of(options=None if last_axis is None else range(last_axis), name=kind)
    if declared.width != (last_axis or 1):
        raise InputError(
            f"Each forecast has {counted(last_axis or 1, 'value')}, where a question of this kind takes "
            f"{declared.width:,}. For quantiles, give the level of each with levels=."
        )
    return declared


def _from_grid(grid: Floats, width: int, has_gaps: bool) -> Answers:
    questions, forecasters = grid.shape[:2]
    if not has_gaps:
        return Answers(np.arange(questions + 1) * forecasters, None, grid.reshape(-1))
    starts = offsets(np.count_nonzero(~np.isnan(grid.reshape(questions, forecasters, width)[..., 0]), axis=1))
    # One spare place lets the loop write before it knows whether the cell was a skip.
    who, forecasts = np.empty(starts[-1] + 1, np.uint32), np.empty((starts[-1] + 1) * width)
    _SQUEEZE.sized(grid.size // 8)(grid.reshape(questions, -1), width, who, forecasts)
    return Answers(starts, who[:-1], forecasts[:-width])


def _from_codes(question: Any, forecaster: Any, chances: Floats, has_gaps: bool, questions: int) -> tuple[Answers, int]:
    question, forecaster = np.asarray(question), np.asarray(forecaster)
    if not question.shape == forecaster.shape == chances.shape[:1]:
        raise InputError("The question codes, forecaster codes and forecasts need one equal length.")
    if question.dtype.kind not in "iu" or forecaster.dtype.kind not in "iu":
        raise InputError(
            f"The codes are {question.dtype} and {forecaster.dtype}. Give integers, or pass names in a data frame."
        )
    remedy = f"Number the forecasters from 0, up to at most {MAX_FORECASTERS:,}."
    forecasters = _highest_code(forecaster, MAX_FORECASTERS, "forecaster codes", remedy) + 1
    given = question
    if has_gaps:
        answered = ~np.isnan(chances.reshape(len(chances), -1)[:, 0])
        question, forecaster, chances = question[answered], forecaster[answered], chances[answered]
    starts, who = np.empty(questions + 1, np.int64), np.empty(len(question), np.uint32)
    stuck = _fill_rows(question, forecaster, forecasters, starts, who)
    if stuck >= 0:
        _highest_code(given, questions, "question codes", "Each must be a position in the outcomes.")
        order = np.empty(len(question), np.int64)
        _ORDER.sized(len(question) // 8)(question, offsets(np.bincount(question, minlength=questions)), order)
        question, forecaster, chances = question[order], forecaster[order], chances[order]
        stuck = _fill_rows(question, forecaster, forecasters, starts, who)
    if stuck >= 0:
        raise InputError(f"Forecaster {forecaster[stuck]} answers question {question[stuck]} twice. Keep one forecast.")
    return Answers(starts, who, chances.reshape(-1)), forecasters


def _fill_rows(question: Any, forecaster: Any, forecasters: int, starts: Ints, who: Codes) -> int:
    """Fill `starts` and `who`. Returns the first place that is out of order or a repeat, or else −1."""
    rows, count = _ROWS.sized(len(question) // 4), len(starts) - 1
    starts[count] = len(who)

    def fill(first: int, last: int) -> int:
        # If the questions are not in order, these places are wrong, and some share will find that out.
        place, end = (
            bisect_left(question, first) if first else 0,
            bisect_left(question, last) if last < count else len(who),
        )
        return rows(question, forecaster, starts, who, np.full(forecasters, -1, np.int32), first, last, place, end)

    return next((stuck for stuck in in_shares(fill, count, len(who)) if stuck >= 0), -1)


def _highest_code(codes: Any, limit: int, name: str, remedy: str) -> int:
    highest = largest(codes.view(f"u{codes.itemsize}"))  # a negative code reads as a huge one
    if highest >= min(limit, np.iinfo(codes.dtype).max + 1):
        refuse_first((codes < 0) | (codes >= limit), codes, name, remedy)
    return highest


def _checked(values: Floats, kind: Kind, notes: list[str]) -> tuple[Floats, bool]:
    """The forecasts as they are scored, and whether any is a skip."""
    has_gaps = (
        _check_numbers(values, "forecasts") if kind.form == NUMBERS else check_chances(values, "forecasts", skips=True)
    )
    if kind.width == 1:
        return values, has_gaps
    if has_gaps:
        gaps = np.isnan(values)
        remedy = "Give every value of a forecast, or make them all NaN to skip the question."
        refuse_first(gaps & ~gaps.all(axis=-1, keepdims=True), values, "forecasts", remedy)
    if kind.form != NUMBERS:
        return rescaled(values, "forecasts"), has_gaps
    flat = values.reshape(-1)
    falls = flat[1:] < flat[:-1]
    falls[kind.width - 1 :: kind.width] = False  # from one forecast to the next
    if falls.any():
        crossed = np.unique(np.flatnonzero(falls) // kind.width)
        place = list(map(int, np.unravel_index(crossed[0], values.shape[:-1])))
        notes.append(f"Sorted the crossed quantiles of {counted(len(crossed), 'forecast')}, first at forecasts{place}.")
        values = np.sort(values, axis=-1)
    return values, has_gaps


def _check_numbers(values: Floats, name: str) -> bool:
    """Return whether there is a NaN."""
    flat = values.reshape(-1)
    with np.errstate(over="ignore", invalid="ignore"):
        if flat @ flat <= LARGEST**2:  # a quick yes, in one pass
            return False
    refuse_first(np.abs(values) > LARGEST, values, name, f"Give a finite number, no larger than {LARGEST:g}.")
    return bool(np.isnan(values).any())


def _questions(kind: Kind, outcomes: Any, count: int) -> Questions:
    happened = as_floats(outcomes, "outcomes")
    if happened.shape != (count,):
        raise InputError(f"The outcomes have shape {happened.shape}. Give one for each of {count} questions.")
    unresolved, kinds = np.isnan(happened), Kinds.same(kind, count)
    if kind.form == NUMBERS:
        _check_numbers(happened, "outcomes")
        return Questions(range(count), kinds, UNRESOLVED * unresolved, happened, in_turn=True)
    known = np.where(unresolved, 0, happened)
    check_outcomes(known, max(kind.width, 2), "outcomes")
    return Questions(range(count), kinds, np.where(unresolved, UNRESOLVED, known.astype(np.int64)), in_turn=True)


def _squeeze(grid: Floats, width: int, who: Codes, forecasts: Floats) -> None:
    place = 0
    for question in range(len(grid)):
        row = grid[question]
        for forecaster in range(len(row) // width):
            first = row[forecaster * width]
            who[place], forecasts[place * width] = forecaster, first
            for option in range(1, width):
                forecasts[place * width + option] = row[forecaster * width + option]
            place += int(first == first)


def _order(question: Any, next_place: Ints, order: Ints) -> None:
    for row in range(len(question)):
        order[next_place[question[row]]] = row
        next_place[question[row]] += 1


def _rows(
    question: Any, forecaster: Any, starts: Ints, who: Codes, last_answered: Any, first: int, last: int, place: int,
    end: int,
) -> int:  # fmt: skip
    """`_fill_rows` for the questions `first:last`, which should have the places `place:end`."""
    for number in range(first, last):
        starts[number] = place = max(place, 0)  # so that the compiler drops its tests for a negative index
        while place < end and question[place] == number:
            code = who[place] = np.uint32(forecaster[place])
            if last_answered[code] == number:
                return place
            last_answered[code] = number
            place += 1
    return place if place < end else -1


_SQUEEZE, _ORDER, _ROWS = Loop(_squeeze), Loop(_order), Loop(_rows)
