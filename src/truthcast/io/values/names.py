"""Names of questions, forecasters and options: their order, and the spellings that might be one name."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Codes
from truthcast.io.values.cells import Labels

LOOKALIKES = {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-"}
SLIP_LENGTHS = (5, 200)
"""Shorter names, such as Iran and Iraq, are often one letter apart."""


def in_order(names: pl.Series) -> pl.Series:
    """The different names in an order that no row order affects, with q2 before q10."""
    name = pl.col("name")
    frame = names.unique().to_frame("name")
    return frame.sort(name.str.strip_chars_end("0123456789"), name.str.len_bytes(), name).to_series()


def positions(names: pl.Series, among: pl.Series) -> Codes:
    """Where each name stands among some different names; `len(among)` if it is not there."""
    known = among.to_frame("name").with_row_index("position")
    found = names.to_frame("name").join(known, on="name", how="left", maintain_order="left")
    return found["position"].fill_null(len(among)).to_numpy().astype(np.uint32)


def ranked(labels: Labels, leading_rows: int = 0) -> Labels:
    """The same column with its names different and in order, after those of some leading rows in their own order."""
    names = pl.concat([labels.names.gather(labels.codes[:leading_rows]), in_order(labels.names)]).unique(
        maintain_order=True
    )
    return labels.recode(positions(labels.names, names), names)


def folded(names: pl.Series) -> pl.Series:
    """What is left of each name without case, spacing, typographic quotes or closing punctuation.

    >>> folded(pl.Series(["Will it  Rain?", "will it rain"])).to_list()
    ['willitrain', 'willitrain']
    """
    plain = names.str.normalize("NFKC").str.to_lowercase().str.replace_many(LOOKALIKES | dict.fromkeys(" \t\n\r", ""))
    return plain.str.strip_chars_end("?.")


def respellings(names: pl.Series) -> pl.DataFrame:
    """Pairs of positions: each name that folds like an earlier one is `second` to the `first` of those."""
    keys = folded(names).to_frame("key").with_row_index("second").filter(pl.col("key").is_duplicated())
    pairs = keys.select(first=pl.col("second").min().over("key"), second="second")
    return pairs.filter(pl.col("first") < pl.col("second"))


def alike(names: pl.Series) -> pl.DataFrame:
    """Pairs of positions, `first` and `second`, whose names fold alike or are one slip of the finger apart.

    A slip is a letter lost, added, changed or moved. It cannot touch a number, a sign or an initial.

    >>> alike(pl.Series(["Liverpool", "Liverpol", "Option A", "Option B", "Over 100", "Over 10"])).rows()
    [(0, 1)]
    """
    marks = names.str.to_lowercase().str.extract_all(r"[0-9]+|\b\pL\b|[<>+≤≥]").list.join(" ")
    frame = pl.DataFrame({"name": folded(names), "marks": marks}).with_row_index("first")
    name, cut = pl.col("name"), pl.col("cut")
    shortened = (
        frame.filter(name.str.len_chars().is_between(*SLIP_LENGTHS))
        .with_columns(cut=pl.int_ranges(name.str.len_chars() + 1))
        .explode("cut")
        .select("first", key=pl.concat_str("marks", pl.lit("\n"), name.str.head(cut), name.str.slice(cut + 1)))
    )
    keys = pl.concat([frame.select("first", key=name), shortened]).filter(pl.col("key").is_duplicated())
    pairs = keys.join(keys.rename({"first": "second"}), on="key").select("first", "second")
    return pairs.filter(pl.col("first") < pl.col("second")).unique()


def unified(names: pl.Series, preferred: pl.Series | None = None) -> pl.Series:
    """Each name in one spelling for all that fold alike: a preferred one, or else the first in order."""
    spellings = in_order(names) if preferred is None else pl.concat([preferred, in_order(names)])
    keys = folded(spellings)
    first = keys.is_first_distinct()
    return spellings.filter(first).gather(positions(folded(names), keys.filter(first)))


def is_in(names: pl.Series, among: pl.Series | Sequence[str]) -> Bools:
    return names.is_in(pl.Series(among, dtype=pl.String).implode()).to_numpy()
