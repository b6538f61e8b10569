"""A column of probabilities, in fractions or in percent."""

import re

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast.errors import InputError
from truthcast.io.values.numbers import from_percent
from truthcast.io.values.table import Table

RATING_SCALE = 10
"""A column that never exceeds this is more likely marks out of five or ten than percent."""
SAYS_PERCENT = re.compile(r"(?i)%|percent|pct|100")


def read_probabilities(table: Table, role: str, *, words: tuple[str, ...] = ()) -> Floats:
    """Each row's probability, or NaN. The caller raises the table's faults."""
    values, signed = table.written_numbers(role, may_be_large=False, words=words)
    scale = table.layout.scale or _find_scale(table, role, values, signed)
    if scale == "percent":
        values = from_percent(values)
    elif signed is not None:
        values = np.where(signed, from_percent(values), values)
    if len(values) and (np.fmin.reduce(values) < 0 or np.fmax.reduce(values) > 1):
        whose = " from {forecaster}" * ("forecaster" in table) + " on {question}" * ("question" in table)
        table.fault(
            np.flatnonzero((values < 0) | (values > 1)),
            f"the {role} {{{role}}}{whose} is not between 0 and {100 if scale == 'percent' else 1}.",
            "Correct it. If it is a percentage, add a % sign, or pass --scale percent if all are. If it means no "
            "value, pass it to --missing. If it is an amount, pass --kind number; if it is no forecast, see --ignore.",
        )
    return (1 - values).round(15) if role == "probability" and table.layout.chance_of == "no" else values


def _find_scale(table: Table, role: str, values: Floats, signed: Bools | None) -> str:
    """The scale of the numbers without a percent sign. The whole column settles it, or it is refused."""
    says_percent, scale = SAYS_PERCENT.search(table.header(role)), "fraction"
    if signed is not None or says_percent or np.fmax.reduce(values, initial=0) > 1:
        bare = np.ones(len(values), np.bool_) if signed is None else ~signed
        large, small = bare & (values > 1), bare & (values > 0) & (values <= 1)
        if says_percent and not large.any() and len(_without_options(table, small)):
            raise InputError(
                f"{table.sheet.name}: the header {table.header(role)!r} says percent, but no value is above 1, so 0.5 "
                "could be 0.5% or 50%. Pass --scale percent or --scale fraction."
            )
        if large.any() and (says_percent or (large.sum() > small.sum() and values[large].max() > RATING_SCALE)):
            scale = "percent"
            table.fault(
                _without_options(table, small & (values < 1) & (not says_percent)),
                f"the {role} {{{role}}} could be a fraction, but most of the others look like percentages.",
                "Pass --scale percent if all are percentages; otherwise correct it.",
            )
        # A bare 1 is 1% beside 40 and 65, and 100% beside 0.4. Beside only 40% and 65% it could be either, and so it
        # could in a format that stores 100% as 1.
        if (
            table.sheet.loses_percent_signs
            if scale == "percent"
            else not bare.all() and not (small & (values < 1)).any()
        ):
            table.fault(
                _without_options(table, bare & (values == 1)),
                f"the {role} {{{role}}} could be 1% or 100%, as the others are percentages.",
                "Write it as 1% or 100%. Or pass --scale percent if a bare 1 is 1%, or --scale fraction if it is 100%."
                + " This format hides percent signs: save it as .xlsx." * table.sheet.loses_percent_signs,
            )
    table.settled["scale"] = scale
    return scale


def _without_options(table: Table, chosen: Bools) -> Ints:
    """Options on the wrong scale do not add up, and are refused for that."""
    option = table.labels("option")
    return np.flatnonzero(chosen & option.spread(option.blank()))
