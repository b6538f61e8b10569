"""A column of probabilities, in fractions or in percent."""

import re

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast.io.numbers import from_percent
from truthcast.io.table import Table

RATING_SCALE = 10
"""A column that never exceeds this is more likely marks out of five or ten than percent."""
CHANCE_OF_NO = re.compile(r"(p|prob|probability|chance|forecast|likelihood|percent)[\W_]*(of[\W_]*)?(no|false)\W*")


def read_probabilities(table: Table, role: str, *, words: tuple[str, ...] = ()) -> Floats:
    """Each row's probability, or NaN. The caller settles the table's faults."""
    values = _read_fractions(table, role, words)
    header = table.sheet.headers[table.columns[role]]
    if "option" in table or not CHANCE_OF_NO.fullmatch(header.lower()):
        return values
    table.notes.append(f"{header!r} in {table.sheet.public_name} was read as the chance of no.")
    return (1 - values).round(15)


def _read_fractions(table: Table, role: str, words: tuple[str, ...]) -> Floats:
    values, signed = table.written_numbers(role, may_be_large=False, words=words)
    scale: str | None = table.layout.scale
    if signed is None and scale != "percent" and _all_within(values, 1):
        return values
    bare = np.ones(len(values), np.bool_) if signed is None else ~signed
    if scale is None:
        scale = _find_scale(table, role, values, bare)
        _refuse_ones(table, role, values, bare, scale)
    values = from_percent(values) if scale == "percent" else np.where(bare, values, from_percent(values))
    whose = " from {forecaster}" if "forecaster" in table else ""
    table.fault(
        np.flatnonzero((values < 0) | (values > 1)),
        f"the {role} {{{role}}}{whose} is not between 0 and {100 if scale == 'percent' else 1}.",
        "Correct it. If it is a percentage, add a % sign, or pass --scale percent if all are. "
        "If it means no value, pass it to --missing.",
    )
    return values


def _all_within(values: Floats, top: float) -> bool:
    return not len(values) or not (np.fmin.reduce(values) < 0 or np.fmax.reduce(values) > top)


def _find_scale(table: Table, role: str, values: Floats, bare: Bools) -> str:
    """Percent if the header says so, or if the values leave no doubt."""
    header = table.sheet.headers[table.columns[role]].lower()
    large = bare & (values > 1)
    small = bare & (values > 0) & (values <= 1)
    if not large.any():
        return "fraction"
    if any(mark in header for mark in ("%", "percent", "pct", "100")):
        return "percent"
    if large.sum() <= small.sum() or values[large].max() <= RATING_SCALE:
        return "fraction"
    table.fault(
        _without_options(table, small & (values < 1)),
        f"the {role} {{{role}}} could be a fraction, but most of the others look like percentages.",
        "Pass --scale percent if all are percentages; otherwise correct it.",
    )
    table.notes.append(f"The {role} values in {table.sheet.public_name} were read as percentages.")
    return "percent"


def _refuse_ones(table: Table, role: str, values: Floats, bare: Bools, scale: str) -> None:
    """Only the other bare numbers can settle a bare 1, and not even they where 100% reads as 1."""
    if scale == "percent":
        unsettled = table.sheet.loses_percent_signs
    else:
        unsettled = not bare.all() and not (bare & (values > 0) & (values < 1)).any()
    if unsettled:
        table.fault(
            _without_options(table, bare & (values == 1)),
            f"the {role} {{{role}}} could be 1% or 100%, as the others are percentages.",
            "Write it as 1% or 100%. Or pass --scale percent if a bare 1 is 1%, or --scale fraction if it is 100%."
            + " This format hides percent signs: save it as .xlsx." * table.sheet.loses_percent_signs,
        )


def _without_options(table: Table, chosen: Bools) -> Ints:
    """Options on the wrong scale do not add up, and are refused for that."""
    option = table.labels("option")
    return np.flatnonzero(chosen & option.spread(option.blank()))
