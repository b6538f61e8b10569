"""From rows, one per option, to whole forecasts."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.sorting import Keys, changes, distinct_pairs, gather
from truthcast._runtime.wording import SHOWN
from truthcast.io import limits
from truthcast.io.cells import Labels
from truthcast.io.forecasts import Names, Rows
from truthcast.io.matching import refuse_option_twins
from truthcast.io.outcomes import MEANINGS
from truthcast.io.table import Table
from truthcast.questions.panel import offsets
from truthcast.questions.revisions import Revisions

ROUNDING = 0.03
"""How far from 1 a forecast's options may sum."""

Menu = tuple[str, ...]
Options = dict[int, Menu]


def join_options(
    table: Table, rows: Rows, names: Names, declared: Mapping[str, Sequence[str]]
) -> tuple[Revisions, Options]:
    """`declared` gives the options of some questions. The others' are those that anyone forecast."""
    if rows.option is None and not declared:
        return Revisions(rows.question, rows.who, rows.time, rows.probability, None), {}
    options = {index: tuple(declared[name]) for index, name in enumerate(names.questions) if name in declared}
    slot_of_pair, pair_of_row = _find_slots(table, rows, names, options)
    heads = np.flatnonzero(changes(*rows.moments()))
    question = gather(rows.question, heads)
    widths = gather(widths_of(options, len(names.questions)), question)
    cells = offsets(widths)
    limits.PROBABILITIES.check(int(cells[-1]), table.sheet.name)
    if rows.option is not None and cells[-1] != len(rows.probability):  # else everyone names every option
        option = Labels(rows.option, pl.Series(names.options))
        refuse_option_twins(table, option, rows.moments(), rows.origin)
    totals = _totals(table, rows, heads, widths)
    reports = rows.probability
    if declared or cells[-1] != len(reports):  # an option that a forecast does not mention gets 0
        reports = np.zeros(cells[-1])
        starts = np.repeat(cells[:-1], np.diff(heads, append=len(pair_of_row)))
        reports[starts + gather(slot_of_pair, pair_of_row)] = rows.probability
    if len(widths) and (widths == widths[0]).all():
        reports.reshape(-1, widths[0])[:] /= totals[:, None]
    else:
        reports /= np.repeat(totals, widths)
    time = None if rows.time is None else gather(rows.time, heads)
    return Revisions(question, gather(rows.who, heads), time, reports, cells), dict(sorted(options.items()))


def widths_of(options: Options, count: int) -> Ints:
    widths = np.ones(count, np.int64)
    widths[list(options)] = [len(menu) for menu in options.values()]
    return widths


def _find_slots(table: Table, rows: Rows, names: Names, options: Options) -> tuple[Ints, Keys]:
    """Fill in `options`. Returns each question-option pair's position among them, and each row's pair."""
    option = np.zeros_like(rows.question) if rows.option is None else rows.option
    owners, codes, pair_of_row = distinct_pairs(rows.question, option, len(names.questions), len(names.options))
    starts = np.flatnonzero(changes(owners)).tolist()
    seen, places = codes.tolist(), []
    menus: dict[object, tuple[Menu, list[int]]] = {}
    for question, (start, stop) in zip(owners[starts].tolist(), pairwise([*starts, len(seen)]), strict=True):
        key = (*seen[start:stop], options.get(question))
        if key not in menus:
            menus[key] = _menu([names.options[code] for code in seen[start:stop]], options.get(question))
        places += menus[key][1]
        if menus[key][0]:
            options[question] = menus[key][0]
    slots = np.array(places, np.int64)
    strays = np.flatnonzero(gather(slots < 0, pair_of_row))
    table.fault(
        rows.in_table(strays[~np.isnan(rows.probability[strays])]),
        "this row is not one of two or more options of {question}.",
        "Give a multiple-choice forecast one row for each option, and leave the option of a yes/no one blank.",
    )
    table.raise_if_errors()
    return slots.clip(0), pair_of_row


def _menu(seen: list[str], declared: Menu | None) -> tuple[Menu, list[int]]:
    """A question's options, none if it is yes/no, and the position of each name seen, or -1."""
    menu = declared or tuple(name for name in seen if name)
    if not menu or (len(menu) == 1 and MEANINGS.get(menu[0].lower()) == 1):
        return (), [0] * len(seen)
    position = {name: index for index, name in enumerate(menu) if len(menu) > 1}
    return menu, [position.get(name, -1) for name in seen]


def _totals(table: Table, rows: Rows, heads: Ints, widths: Ints) -> Floats:
    """What to divide each forecast by: its sum, 1 if it is yes/no, and NaN if it is a withdrawal."""
    totals = np.add.reduceat(rows.probability, heads)
    lengths, withdrawn = np.diff(heads, append=len(rows.probability)), np.isnan(totals)
    muddled = lengths > widths
    if withdrawn.any():
        muddled |= withdrawn & np.logical_or.reduceat(~np.isnan(rows.probability), heads)
    table.fault(rows.in_table(heads[muddled]), "{forecaster} answers {question} in two ways at once.", "Keep one.")
    totals[widths == 1] = 1
    uneven = np.flatnonzero(np.abs(totals - 1) > ROUNDING + 1e-9)
    table.fault(
        rows.in_table(heads[uneven]),
        "the probabilities that {forecaster} gives the options of {question} sum to {total}.",
        f"Make them sum to 1, give or take {ROUNDING}."
        + ("" if rows.time is None else " All the rows of one forecast need the same time."),
        total=[f"{total:.6g}" for total in totals[uneven[:SHOWN]]],
    )
    table.raise_if_errors()
    return totals
