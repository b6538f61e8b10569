"""Columns that several tables of results share."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast.questions.panel import Label

TIE = 1e-11
"""Values this close, as a share of their scale, differ only by rounding and share a rank."""


def name_column(names: Sequence[Label]) -> pl.Series:
    """Whole numbers stay numbers, unless they are mixed with text."""
    if isinstance(names, range):
        return pl.Series(np.arange(names.start, names.stop, names.step))
    if len(names) and all(type(name) is int for name in names):
        return pl.Series(names, dtype=pl.Int64)
    return pl.Series(names, dtype=pl.String, strict=False)


def ranks(values: Floats, least_scale: float = 1.0) -> pl.Series:
    """1 for the highest value, and null for NaN. Equal values share a rank, and the next rank is skipped.

    >>> ranks(np.array([0.1 + 0.2, np.nan, 0.3, -1.0])).to_list()
    [1, None, 1, 3]
    """
    order = np.argsort(-values)
    falling = values[order]
    gaps = TIE * np.maximum(np.abs(falling[:-1]), least_scale)
    is_lower = np.append(True, falling[1:] < falling[:-1] - gaps)[: len(values)]
    places = np.empty(len(values), np.int64)
    places[order] = np.maximum.accumulate(np.where(is_lower, np.arange(1, len(values) + 1), 0))
    return pl.Series(places).scatter(np.flatnonzero(np.isnan(values)), None)


def list_column(values: Floats, firsts: Ints, widths: Ints) -> pl.Series:
    """Row i is the list `values[firsts[i]:firsts[i] + widths[i]]`."""
    blocks, rows = [pl.Series([], dtype=pl.List(pl.Float64))], [np.zeros(0, np.int64)]
    for width in np.flatnonzero(np.bincount(widths)).tolist():
        rows.append(np.flatnonzero(widths == width))
        blocks.append(pl.Series(values[firsts[rows[-1], None] + np.arange(width)]).arr.to_list())
    column = pl.concat(blocks)
    return column if len(blocks) <= 2 else column.gather(np.argsort(np.concatenate(rows)))
