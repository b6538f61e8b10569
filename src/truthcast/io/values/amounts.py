"""The values of numeric questions, which are numbers or dates, and the levels at which they are given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast.io.values.numbers import is_missing, parse_fractions, parse_numbers
from truthcast.io.values.table import Table
from truthcast.io.values.times import DATE, DAY, parse_times
from truthcast.questions.kinds import LARGEST
from truthcast.questions.panel import NEVER

NO_VALUE, PLAIN, PERCENT, DATED = -1, 0, 1, 2
"""How a value was written. A percent sign is a unit like any other here, so 3% is 3."""
HOW_TO_WRITE = (
    "Write a finite number with no unit, as in 1250.5, or a date as in 2026-03-04. "
    "For 1,250 or 1.250, pass --decimal-mark point or --decimal-mark comma."
)


def parse_amounts(texts: pl.Series, table: Table) -> tuple[Floats, Ints]:
    """Each text's value, or NaN, and its unit. A date is its days since 1970."""
    digits, layout = texts.str.replace_all(r"\p{Sc}", ""), table.layout
    is_grouped = digits.str.contains(r"^ ?[+-]?[1-9][0-9]{0,2}([.,][0-9]{3})+ ?$")
    if layout.decimal_mark:
        unmarked = digits.str.replace_all("," if layout.decimal_mark == "point" else ".", "", literal=True)
        digits = unmarked.str.replace(",", ".", literal=True).zip_with(is_grouped, digits)
    elif is_grouped.any() and table.sheet.points_may_group:
        digits = digits.set(is_grouped, "")
    values, percent = parse_numbers(digits, may_be_large=True)
    values = np.where(np.abs(values) <= LARGEST, values, np.nan)
    if (dated := texts.str.contains(DATE.pattern).to_numpy() & np.isnan(values)).any():
        times, ambiguous = parse_times(texts.filter(dated), layout.date_order)
        values[dated] = np.where(ambiguous | (times == NEVER), np.nan, times / DAY)
    return values, np.select([np.isnan(values), dated, percent], [NO_VALUE, DATED, PERCENT], PLAIN)


def read_values(table: Table, words: Sequence[str]) -> tuple[Floats, Ints]:
    """Each row's value, or NaN, and its unit. `words` are let pass. The caller raises the table's faults."""
    values = table.clean_numbers("value")
    units: Any = -np.isnan(values).astype(np.int8)  # a byte to a row, as there may be very many
    bad = (values > LARGEST) | (values < -LARGEST)
    if cells := table.spellings("value"):
        missing = is_missing(cells.names, [*table.layout.missing, *words])
        parsed, unit = parse_amounts(cells.names.set(pl.Series(missing), ""), table)
        values, units = np.fmin(values, cells.spread(parsed)), np.maximum(units, cells.spread(unit))
        bad |= cells.spread((unit == NO_VALUE) & ~missing)
    table.fault(
        np.flatnonzero(bad),
        "the value {value} from {forecaster} is not a finite number or a clear date.",
        f"{HOW_TO_WRITE} If it means no value, pass it to --missing.",
    )
    return values, units


def read_levels(table: Table, has_value: Bools) -> tuple[Codes, list[float]]:
    """Each row's position among the levels, and the levels in rising order. A value without one is the median."""
    cells = table.labels("quantile")
    in_percent = "quantile" in table and "percentile" in table.header("quantile").lower()
    levels = parse_fractions(cells.names)
    levels = parse_fractions(cells.names + "%") if in_percent and (levels >= 1).any() else levels
    levels = np.where(is_missing(cells.names, ["median"]), 0.5, levels).round(12)
    rows = cells.rows(bad := ~((levels > 0) & (levels < 1)))
    table.fault(
        rows[has_value[rows]],
        "the quantile {quantile} is not a level above 0 and below 1.",
        "Write the level as in 0.9 or 90%.",
    )
    distinct, codes = np.unique(np.where(bad, 0.5, levels), return_inverse=True)
    return cells.spread(codes.astype(np.uint32)), distinct.tolist()
