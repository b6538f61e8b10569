"""The ways in: a whole contest, or one small table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from truthcast.errors import InputError
from truthcast.io.assembly import assemble, standard_table
from truthcast.io.headers import FORECASTS, OUTCOMES, check_named, find_columns, plain, require
from truthcast.io.layout import Layout
from truthcast.io.matching import refuse_option_twins
from truthcast.io.names import ranked
from truthcast.io.picking import find_tables, pick
from truthcast.io.platforms import Export, read_export
from truthcast.io.sources import Source, open_source
from truthcast.io.table import Table
from truthcast.io.vectors import aligned, with_outcome_column
from truthcast.questions.panel import Panel


def read_panel(
    forecasts: Source, outcomes: Source | None = None, *, timing: str = "auto", layout: Layout | None = None
) -> Panel:
    """Read and check a contest.

    Parameters
    ----------
    forecasts
        A path or a polars or pandas frame, long or wide. A workbook, folder, archive or platform's export
        may hold the outcomes too.
    outcomes
        A path, a frame, a pandas series or, beside a wide table, one value for each row.
        Without any outcomes, every question is open.
    timing
        "final" scores each forecaster's last forecast and "average" scores them all over time. "auto" is
        "average" when the data has `time`, `opened_at` and `scheduled_close_at`.
    layout
        Options for tables that would otherwise be ambiguous.
    """
    layout = layout or Layout()
    sheets = open_source(forecasts, layout, "forecasts")
    if isinstance(outcomes := aligned(forecasts, outcomes), list):
        sheets, outcomes = [with_outcome_column(forecasts, sheets, outcomes, layout)], None
    others = [] if outcomes is None else open_source(outcomes, layout, "outcomes")
    if export := read_export([*sheets, *others], layout):
        rows, results = _export_tables(export, layout)
    else:
        rows, results = find_tables(sheets, others, layout)
    _check_rows(rows, [header for sheet in sheets + others for header in sheet.headers])
    if results is None or "outcome" not in results:
        rows.notes.append("There are no outcomes, so every question is open. See --outcome-column.")
    panel = assemble(rows, results, timing, export.options if export else {})
    if not panel.forecasters:
        raise InputError(" ".join([f"{rows.sheet.name} holds no forecast that counts.", *panel.notes]))
    return panel


def _export_tables(export: Export, layout: Layout) -> tuple[Table, Table | None]:
    layout = replace(layout, spelling="exact", scale="fraction")
    rows = standard_table(export.forecasts, FORECASTS, layout)
    rows.notes += export.notes
    return rows, standard_table(export.outcomes, OUTCOMES, layout)


def _check_rows(rows: Table, headers: list[str]) -> None:
    if not len(rows):
        raise InputError(" ".join([f"{rows.sheet.name} holds no forecasts.", *rows.notes]))
    for name in rows.layout.ignore:
        if name not in headers and name not in rows.labels("forecaster").names:
            raise InputError(f"--ignore: there is no column or forecaster called {name!r}.")


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
    layout: Layout | None = None,
) -> Table:
    """Read any one table as tolerantly as a contest's.

    Columns are found in any letter case, under their usual other names and under `aliases`. Ask the table
    for `text(name)`, `numbers(name)` or `name in table`; pass it to `probabilities.read_probabilities` or
    `outcomes.read_yes_no`; and refuse rows by line with `fault(...)` and `raise_if_errors()`.

    >>> import polars as pl
    >>> table = read_table(pl.DataFrame({"User": ["a"], "Stake": ["2,5"]}), ["forecaster", "stake"])
    >>> table.text("forecaster"), table.numbers("stake")
    (['a'], array([2.5]))
    """
    layout, usual = layout or Layout(), {**FORECASTS, **OUTCOMES}
    vocabulary = {
        role: " ".join(map(plain, (aliases or {}).get(role, ()))) + " | " + usual.get(role, "")
        for role in (*required, *optional)
    }
    sheets = open_source(source, layout, "table")
    sheet = pick(sheets, layout.sheet, "table")
    check_named(layout, sheet.headers)
    columns = find_columns(sheet.name, sheet.headers, vocabulary, layout)
    require(sheet.name, sheet.headers, columns, required)
    table = Table(sheet, columns, layout)
    if "option" in table and "forecaster" in table:
        option, who = (ranked(table.spelled(role).copy()) for role in ("option", "forecaster"))
        refuse_option_twins(table, option, [table.labels("question").codes, who.codes], None)
    return table
