"""Numbers as people write them: 0.9, 0,9, 90 % and n/a."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats

MISSING = ("", *["na", "n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "-", "--", "–", "—", ".", "\\n"])
LIST = re.compile(r"""^[\[(][ "']*[0-9.eE%-]+[ "',;|][\s"',;|0-9.eE%-]*[\])]$|^[0-9.,% e-]+([|;][0-9.,% e-]+)+$""")
"""A cell that holds several probabilities, such as [0.2, 0.8] or 0.2|0.8."""


def is_missing(texts: pl.Series, marks: Sequence[str]) -> Bools:
    return texts.str.to_lowercase().is_in([*MISSING, *(mark.strip().lower() for mark in marks)]).to_numpy()


def parse_numbers(texts: pl.Series, *, may_be_large: bool) -> tuple[Floats, Bools]:
    """Each text's value, or NaN, and whether it has a percent sign.

    Where values may be large, 1,250 could be one and a quarter or over a thousand, and is not read.

    >>> parse_numbers(pl.Series(["0,5", "12.5 %", "1,250.5", "1,250"]), may_be_large=True)
    (array([5.0000e-01, 1.2500e+01, 1.2505e+03,        nan]), array([False,  True, False, False]))
    """
    text = pl.col("text")
    digits = text.str.strip_chars("% ").str.replace("−", "-", literal=True)
    if may_be_large:
        digits = (
            pl.when(digits.str.contains(r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"))
            .then(None)
            .when(digits.str.contains(r"^[+-]?[1-9][0-9]{0,2}([, '][0-9]{3})+(\.[0-9]*)?$"))
            .then(digits.str.replace_all("[, ']", ""))
            .when(digits.str.contains(r"^[+-]?[1-9][0-9]{0,2}([. ][0-9]{3})+,[0-9]*$"))
            .then(digits.str.replace_all("[. ]", ""))
            .otherwise(digits)
        )
    parsed = texts.to_frame("text").select(
        value=digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(np.nan),
        percent=text.str.contains("%", literal=True),
    )
    return parsed["value"].to_numpy(), parsed["percent"].to_numpy()


def parse_fractions(texts: pl.Series) -> Floats:
    """Each text's value, or NaN. 50% is 0.5."""
    values, percent = parse_numbers(texts, may_be_large=False)
    return np.where(percent, from_percent(values), values)


def from_percent(values: Floats) -> Floats:
    """The same doubles as the fractions would have given if typed: 33.3 / 100 is not quite 0.333."""
    fractions = values / 100
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = fractions.round(15)
        return np.where(np.abs(rounded - fractions) <= 4e-16 * np.abs(fractions), rounded, fractions)
