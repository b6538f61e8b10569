"""The ways in: a whole contest, or one small table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from truthcast._runtime.wording import listed
from truthcast.errors import InputError, choose
from truthcast.io import labelling, platforms
from truthcast.io.assembly.assembling import assemble
from truthcast.io.assembly.matching import refuse_twins
from truthcast.io.assembly.outcomes import read_outcomes
from truthcast.io.assembly.reshaping import read_tables
from truthcast.io.assembly.summaries import drop_summary_rows
from truthcast.io.describing import describe_contest, describe_tables
from truthcast.io.formats.headers import plain
from truthcast.io.formats.sheet import Sheet
from truthcast.io.formats.sources import Source, open_source
from truthcast.io.inference.forecasts import chance_of, doubt_open_questions
from truthcast.io.inference.roles import infer_layout
from truthcast.io.inference.screening import leave_out_helpers
from truthcast.io.inference.sheets import PATH, holds_forecasts, pick, pick_both
from truthcast.io.inference.survey import Survey
from truthcast.io.layout import OF_FORECASTS, OF_QUESTIONS, Layout
from truthcast.io.values.cells import INFO
from truthcast.io.values.names import is_in, ranked
from truthcast.io.values.table import Table
from truthcast.questions.panel import Panel


class Reader:
    """Making one opens the input and infers its `layout`. `read` then follows that layout strictly."""

    def __init__(self, forecasts: Source, outcomes: Source | None, layout: Layout) -> None:
        self.source, self.given, self.layout = forecasts, layout, layout
        self.notes: list[str] = []
        self.is_frame = isinstance(forecasts, pl.DataFrame | pl.LazyFrame) or hasattr(forecasts, "iloc")
        self.sheets: list[Sheet] = []
        """The forecasts and, if they stand apart, the outcomes. A platform's export needs no layout, and has none."""
        by_position = outcomes if isinstance(outcomes := labelling.aligned(forecasts, outcomes), list) else None
        others = [] if outcomes is None or by_position is not None else open_source(outcomes, layout, "outcomes")
        folder = Path(forecasts).expanduser() if isinstance(forecasts, str | os.PathLike) else None
        folder = folder if folder and os.path.isdir(folder) else None  # noqa: PTH112
        self.export = folder and platforms.read_folder(folder, layout, others)
        if self.export:
            return
        sheets = open_source(forecasts, layout, "forecasts", enough=lambda sheet: holds_forecasts(sheet, layout))
        self.export = platforms.read_export([*sheets, *others], layout)
        if self.export:
            return
        sheet, results, unread = pick_both(sheets, others, layout)
        if sheet.headers and (self.is_frame or by_position is not None):
            layout = labelling.with_index_as_question(forecasts, sheet, layout)
            sheet = labelling.with_index_and_outcomes(forecasts, sheet, by_position, layout)
        self.sheets = [sheet, results] if results else [sheet]
        self.layout = infer_layout(sheet, results, layout)
        names = {sheet.public_name for sheet in unread}
        if folder and any(header.startswith(PATH) for header in sheet.headers):  # anything here may be an entry
            opened = {Path(sheet.file).absolute() for sheet in sheets + others}
            opened |= {parent for path in opened for parent in path.parents}
            names |= {path.name for path in folder.glob("[!.~]*") if path.absolute() not in opened}
        if names:
            self.notes.append(f"Not read: {listed(sorted(names))}.")

    def tables(self) -> tuple[Table, Table]:
        """A long table of the forecasts, and one of the outcomes."""
        if self.export:
            # The platform's reader has already applied the options on how cells are written.
            exact = replace(self.layout, spelling="exact", scale="fraction", deadline_day="start", kind=None)
            exact = replace(exact, decimal_mark="point", utc_offset=None)
            return _standard(self.export.forecasts, exact), _standard(self.export.outcomes, exact)
        rows, results = read_tables(self.sheets[0], self.sheets[1] if self.sheets[1:] else None, self.layout)
        drop_summary_rows(rows, results, wide=self.layout.shape == "forecasters")
        return rows, results

    def read(self, timing: str = "auto") -> Panel:
        choose("timing", timing, dict.fromkeys(("auto", "final", "average")))
        export, (rows, results) = self.export, self.tables()
        rows.notes[:0] = export.notes if export else self.notes
        self._check_rows(rows)
        if "outcome" not in results:
            rows.notes.append("There are no outcomes, so every question is open. See --outcome-column.")
        rivals = {*self.layout.rival, *(export.rivals if export else ())}
        outcomes = read_outcomes(results)
        if not export:
            vouched = {name for name, roles in self.given.roles().items() if "forecasts" in roles}
            helpers = leave_out_helpers(rows, outcomes, {*vouched, *self.layout.keep, *rivals})
            self.layout = replace(self.layout, role=[*self.layout.role, *(f"{name}=unused" for name in helpers)])
        panel = assemble(rows, outcomes, timing, export.kinds if export else {}, rivals)
        if not panel.forecasters:
            raise InputError(" ".join([f"{rows.sheet.name} holds no forecast that counts.", *panel.notes]))
        if export:
            panel = replace(panel, reading=f"Read as {export.reading}: {describe_contest(panel)}.")
            return export.finish(panel) if export.finish else panel
        # Two tables may each settle their own scale or order of dates, and then the layout leaves it open.
        settled = results.settled | rows.settled
        agreed = {name: value for name, value in settled.items() if results.settled.get(name, value) == value}
        self.layout = replace(self.layout, **agreed)  # type: ignore[arg-type]
        panel = replace(panel, reading=describe_tables(self.sheets, self.layout, panel))
        panel = replace(panel, notes=(*panel.notes, *doubt_open_questions(panel, self.layout, self.given)))
        if not self.is_frame:
            return panel
        panel = labelling.with_index_labels(panel, self.source, self.sheets[0], self.layout)
        return labelling.with_integer_labels(panel, self.sheets[0], self.layout)

    def _check_rows(self, rows: Table) -> None:
        if not len(rows):
            raise InputError(" ".join([f"{rows.sheet.name} holds no forecasts.", *rows.notes]))
        headers = [name for sheet in self.sheets for name in sheet.names]
        headers += (
            rows.labels("question").names.to_list() if self.layout.ignore and self.layout.shape == "forecasters" else []
        )
        for option, names in (("ignore", self.layout.ignore), ("rival", self.layout.rival)):
            for name in names:
                if name not in headers and not is_in(rows.labels("forecaster").names, [name]).any():
                    raise InputError(f"--{option}: there is no column or forecaster called {name!r}.")


def _standard(sheet: Sheet, layout: Layout) -> Table:
    """A table whose headers are its roles."""
    known = (*OF_FORECASTS, *OF_QUESTIONS) if "forecaster" in sheet.headers else ("question", *OF_QUESTIONS)
    return Table(sheet, {name if name in known else name + INFO: at for at, name in enumerate(sheet.headers)}, layout)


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
        "average" when the data has `time`, `opened_at` and a scheduled close.
    layout
        Options for tables that would otherwise be ambiguous.
    """
    return Reader(forecasts, outcomes, layout or Layout()).read(timing)


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
    layout: Layout | None = None,
) -> Table:
    """Read any one table as tolerantly as a contest's.

    Columns are found in any letter case, under `aliases` and under their usual other names. Ask the table
    for `text(name)`, `numbers(name)` or `name in table`; pass it to `probabilities.read_probabilities` or
    `outcomes.read_yes_no`; and refuse rows by line with `fault(...)` and `raise_if_errors()`.

    >>> table = read_table(pl.DataFrame({"User": ["a"], "Stake": ["2,5"]}), ["forecaster", "stake"])
    >>> table.text("forecaster"), table.numbers("stake")
    (['a'], array([2.5]))
    """
    layout, roles = layout or Layout(), [*required, *optional]
    survey = Survey(pick(open_source(source, layout, "table"), layout.sheet, "table"), layout, roles)
    for name in layout.question_column if "question" in roles else ():
        if not survey.give(name, "question"):
            raise survey.error(f"there is no column {name!r} for --question-column.")
    for role in roles:
        survey.claim(role, [column for column in survey.free if column.key == plain(role)])
    for role in roles:
        others = set(map(plain, (aliases or {}).get(role, ())))
        survey.claim(role, [column for column in survey.free if column.key in others] or None)
    survey.require(*required)
    layout = replace(layout, chance_of=chance_of(survey))  # type: ignore[arg-type]
    table = Table(survey.sheet, {role: found[0].index for role in roles if (found := survey.having(role))}, layout)
    if "option" in table and "forecaster" in table:
        option, who = (ranked(table.spelled(role).copy()) for role in ("option", "forecaster"))
        refuse_twins(table, "option", option, [table.labels("question").codes, who.codes])
    return table
