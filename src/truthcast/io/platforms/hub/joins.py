"""Tables that speak of a hub's questions by some of their task ids."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from truthcast.io.platforms.files import FILE, PLACE, refuse
from truthcast.io.platforms.hub.config import MISSING, HubConfig
from truthcast.io.platforms.hub.outputs import as_text
from truthcast.io.sheet import ROW, Sheet

NUMBER = "_number"
"""A question's position."""
TERMS = ("low", "high", "axis", "weight")
"""What an organiser may add to a hub's questions. A prize on numbers needs the first two."""


def keyed_rows(
    sheets: Sequence[Sheet], questions: pl.DataFrame, config: HubConfig, also: Sequence[str] = ()
) -> tuple[pl.DataFrame, list[str]]:
    """The rows as text, and the task ids among their columns. Those, and `also`, are spelled as the hub does."""
    frames = (_rows(sheet).with_columns(pl.lit(at).alias(FILE)) for at, sheet in enumerate(sheets))
    rows = pl.concat([*frames, pl.DataFrame(schema=dict.fromkeys(also, pl.String))], how="diagonal")
    keys = [name for name in questions.columns if name in rows and not name.startswith("_")]
    for name in (*keys, *also):
        spellings = rows[name].drop_nulls().unique()
        rows = rows.with_columns(pl.col(name).replace(spellings, config.spelled(name, spellings)))
    return rows, keys


def _rows(sheet: Sheet) -> pl.DataFrame:
    """A folder such as `as_of=2026-01-10` stands for a column."""
    rows = as_text(sheet)
    folders = (unquote(part).partition("=") for part in Path(sheet.name).parts[:-1])
    implied = {name: pl.lit(value) for name, equals, value in folders if equals and name not in rows}
    return rows.with_columns(**implied).with_row_index(ROW)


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


def terms_of(questions: pl.DataFrame, sheets: Sequence[Sheet], config: HubConfig) -> list[pl.Series]:
    """A column for each of `TERMS` that the sheets give. Only `weight` applies to questions that are not numbers."""
    terms = [name for name in TERMS if name not in questions and any(name in sheet.headers for sheet in sheets)]
    if not terms:
        return []
    sheets = [sheet for sheet in sheets if {*terms} & {*sheet.headers}]
    rows, keys = keyed_rows(sheets, questions, config)
    cells = pl.col(terms).str.strip_chars().replace(dict.fromkeys(MISSING))
    rows = rows.select(*PLACE, *keys, cells).filter(pl.any_horizontal(pl.col(terms).is_not_null()))
    questions = questions.with_columns(pl.int_range(pl.len()).alias(NUMBER))
    found = matched(questions, rows, keys).sort(PLACE)
    refuse(sheets, rows.join(found, on=PLACE, how="anti"), "it fits no question of the hub.", "Correct its task ids.")
    first = pl.col(terms).drop_nulls().first()
    differing = found.filter(pl.any_horizontal((pl.col(terms) != first.over(NUMBER)).fill_null(False)))
    refuse(sheets, differing, "an earlier row gives the same question other terms.", "Keep one of them.")
    own = questions.join(found.group_by(NUMBER).agg(first), on=NUMBER, how="left", maintain_order="left")
    is_number = pl.col("_form") == "number"
    return own.select(pl.when(is_number | (name == "weight")).then(name) for name in terms).get_columns()
