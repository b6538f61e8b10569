"""Tables that speak of a hub's questions by some of their task ids."""

from collections.abc import Sequence

import polars as pl

from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import having
from truthcast.io.platforms.files import PLACE, refuse
from truthcast.io.platforms.hub.config import HubConfig
from truthcast.io.platforms.hub.outputs import tidy_rows

NUMBER = "_number"
"""A question's position."""
TERMS = ("low", "high", "axis", "weight")
"""What an organiser may add to a hub's questions. A prize on numbers needs the first two."""


def keyed_rows(
    sheets: Sequence[Sheet], questions: pl.DataFrame, config: HubConfig, layout: Layout, amounts: Sequence[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The rows, and the task ids among their columns. Those and the output's columns are spelled as the hub does."""
    also = dict.fromkeys(("output_type", "output_type_id", "as_of"), pl.String)
    rows = pl.concat([tidy_rows(sheets, config, layout, amounts), pl.DataFrame(schema=also)], how="diagonal")
    keys = [name for name in questions.columns if name in rows and not name.startswith("_")]
    for name in (*keys, *also):
        cells, asked = rows[name].drop_nulls().unique(), questions[name].drop_nulls().unique() if name in keys else ()
        rows = rows.with_columns(pl.col(name).replace(cells, config.spelled(name, cells, asked)))
    return rows, keys


def matched(questions: pl.DataFrame, rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Each question beside the rows that fit it. A task id that a row leaves as NA fits any question."""
    asked = questions.select(NUMBER, *keys, _asked="_form")
    blanks = [pl.col(key).is_null().alias(f"_no {key}") for key in keys] or [pl.lit(False).alias("_no key")]
    parts = [asked.clear().join(rows.clear().drop(keys), how="cross")]
    for pattern, part in rows.with_columns(blanks).group_by(blank.meta.output_name() for blank in blanks):
        on = [key for key, blank in zip(keys, pattern, strict=False) if not blank]
        part = part.select(pl.exclude(*(key for key in keys if key not in on), "^_no .*$"))
        parts.append(asked.join(part, on=on) if on else asked.join(part, how="cross"))
    return pl.concat(parts, how="diagonal")


def terms_of(questions: pl.DataFrame, sheets: Sequence[Sheet], config: HubConfig, layout: Layout) -> list[pl.Series]:
    """A column for each of `TERMS` that the sheets give. Only `weight` applies to questions that are not numbers."""
    terms = [name for name in TERMS if name not in questions and having(sheets, {name})]
    if not terms:
        return []
    sheets = [sheet for sheet in sheets if {*terms} & {*config.columns(sheet)}]
    rows, keys = keyed_rows(sheets, questions, config, layout, [name for name in terms if name != "axis"])
    rows = rows.with_columns(config.spelled("axis", rows["axis"])) if "axis" in terms else rows
    rows = rows.select(*PLACE, *keys, *terms).filter(pl.any_horizontal(pl.col(terms).is_not_null()))
    questions = questions.with_columns(pl.int_range(pl.len()).alias(NUMBER))
    found = matched(questions, rows, keys).sort(PLACE)
    refuse(sheets, rows.join(found, on=PLACE, how="anti"), "it fits no question of the hub.", "Correct its task ids.")
    first = pl.col(terms).drop_nulls().first()
    differing = found.filter(pl.any_horizontal((pl.col(terms) != first.over(NUMBER)).fill_null(False)))
    refuse(sheets, differing, "an earlier row gives the same question other terms.", "Keep one of them.")
    if "low" in terms and "high" in terms:
        low, high = (pl.col(end).max().over(NUMBER) for end in ("low", "high"))
        open_ended = found.filter((low.is_null() != high.is_null()) | (low >= high))
        refuse(sheets, open_ended, "the range needs a low, and a high above it.", "Give both ends.")
    own = questions.join(found.group_by(NUMBER).agg(first), on=NUMBER, how="left", maintain_order="left")
    is_number = pl.col("_form") == "number"
    return own.select(pl.when(is_number | (name == "weight")).then(name) for name in terms).get_columns()
