"""Rows of totals and averages that a spreadsheet adds under the data."""

import numpy as np

from truthcast._runtime.wording import listed
from truthcast.io.values.names import is_in
from truthcast.io.values.table import Table

SUMMARY = r"(?i)^((grand )?totals?|sum|count|mean|average|avg|median|min|max):?$|^```$"
"""The last is what ends a table copied from a chat."""


def drop_summary_rows(forecasts: Table, outcomes: Table, *, wide: bool) -> None:
    """Total is a real question if it came out yes or no, or if a long table has someone's forecast on it."""
    for table in (forecasts, outcomes):
        codes, names = question = table.labels("question")
        ignored = is_in(names, table.layout.ignore) & wide
        if not (named := names.str.contains(SUMMARY).to_numpy() & ~is_in(names, table.layout.keep) | ignored).any():
            continue
        asked, words = outcomes.labels("question"), outcomes.labels("outcome")
        in_words = words.rows(is_in(words.names.str.to_lowercase(), ["yes", "no", "true", "false"]))
        named &= ignored | ~is_in(names, asked.names.gather(asked.codes[in_words]))
        who = forecasts.labels("forecaster")
        if table is forecasts:
            dropped = question.spread(named) & (wide | who.spread(who.blank()))
        else:
            dropped = question.spread(named & ~is_in(names, forecasts.labels("question").used()))
        if (labels := sorted(set(names.gather(codes[dropped])) - {"```"})) and not (wide and table is outcomes):
            table.notes.append(
                f"Left out as summaries of other rows: {listed(labels)} in {table.sheet.public_name}. See --keep."
            )
        table.keep(np.flatnonzero(~dropped))
