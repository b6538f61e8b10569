"""A sheet's columns by role, read as names, numbers or times. Bad cells are gathered and refused together."""

from collections.abc import Mapping, Sequence
from string import Formatter

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.wording import SHOWN, counted, quoted
from truthcast.errors import InputError
from truthcast.io.cells import Cells, Labels, read_cells
from truthcast.io.layout import Layout
from truthcast.io.names import unified
from truthcast.io.numbers import from_percent, is_missing, parse_numbers
from truthcast.io.sheet import ROW, Sheet
from truthcast.io.times import parse_times
from truthcast.questions.panel import NEVER


class Table:
    """Rows that are blank, or that repeat the header, are left out."""

    def __init__(self, sheet: Sheet, columns: Mapping[str, int], layout: Layout, *, trim: bool = True) -> None:
        self.sheet, self.columns, self.layout = sheet, columns, layout
        self.notes: list[str] = []
        self._faults: list[str] = []
        self._cells, self._origins = read_cells(sheet, columns, trim=trim)

    def __len__(self) -> int:
        return self._cells.size

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def keep(self, rows: Ints) -> None:
        """Drop all other rows."""
        self._cells, self._origins = self._cells.take(rows), self.in_sheet(rows)

    def release(self) -> None:
        """Free the cells once they have been read. Rows can still be faulted."""
        self._cells = Cells(len(self), {}, {})

    def labels(self, role: str) -> Labels:
        """A column as text. Of a column of numbers or times, only the cells that were not clean."""
        return self._cells.labels.get(role) or Labels(np.zeros(len(self), np.uint32), pl.Series([""]))

    def text(self, role: str) -> list[str]:
        """Each row's cell, trimmed. A blank one is refused."""
        codes, names = self.spelled(role)
        self.require(role)
        self.raise_if_errors()
        return names.gather(codes).to_list()

    def spelled(self, role: str) -> Labels:
        """A column of names, each spelled one way if spelling is loose."""
        codes, names = self.labels(role)
        return Labels(codes, unified(names) if self.layout.spelling == "loose" else names)

    def require(self, role: str) -> None:
        labels = self.labels(role)
        self.fault(labels.rows(labels.blank()), f"the {role} is blank.", "Fill it in.")

    def numbers(self, role: str) -> Floats:
        """Each row's number, or NaN where it is missing. 50% is 0.5."""
        values, percent = self.written_numbers(role, may_be_large=True)
        self.raise_if_errors()
        return values if percent is None else np.where(percent, from_percent(values), values)

    def written_numbers(
        self, role: str, *, may_be_large: bool, words: Sequence[str] = ()
    ) -> tuple[Floats, Bools | None]:
        """Each row's number as written, or NaN, and the rows with percent signs. `words` are let pass."""
        values = self._cells.clean[role] if role in self._cells.clean else np.full(len(self), np.nan)
        percent = None
        if labels := self._cells.labels.get(role):
            parsed, signed = parse_numbers(labels.names, may_be_large=may_be_large)
            missing = is_missing(labels.names, [*self.layout.missing, *words])
            self.fault(
                labels.rows(~np.isfinite(parsed) & ~missing),
                f"the {role} {{{role}}} is not a number.",
                "Write it as in 0.25, with no mark between thousands. If it means no value, pass it to --missing.",
            )
            values = np.fmin(values, labels.spread(np.where(missing | np.isinf(parsed), np.nan, parsed)))
            percent = labels.spread(signed) if signed.any() else None
        if self.layout.missing:
            marks, signed = parse_numbers(pl.Series(self.layout.missing), may_be_large=False)
            values = np.where(np.isin(values, marks[~signed]), np.nan, values)
        return values, percent

    def times(self, *roles: str) -> list[Ints]:
        """Each role's times, NEVER where missing. They are read together, to settle the order of dates."""
        clean = self._cells.clean
        found = {role: clean[role] if role in clean else np.full(len(self), NEVER) for role in roles}
        spelled = {role: self._cells.labels[role] for role in roles if role in self._cells.labels}
        if spelled:
            names = pl.concat(labels.names for labels in spelled.values())
            missing = is_missing(names, self.layout.missing)
            times, ambiguous = parse_times(names.set(pl.Series(missing), ""), self.layout.date_order)
            unreadable, start = (times == NEVER) & ~missing & ~ambiguous, 0
            for role, labels in spelled.items():
                own = slice(start, start := start + len(labels.names))
                self._fault_times(role, labels.rows(ambiguous[own]), labels.rows(unreadable[own]))
                found[role] = np.minimum(found[role], labels.spread(times[own]))
        return list(found.values())

    def _fault_times(self, role: str, ambiguous: Ints, unreadable: Ints) -> None:
        self.fault(
            ambiguous,
            f"the {role} {{{role}}} could have the day or the month first.",
            "Say which with --date-order dmy or --date-order mdy, or write dates as in 2026-03-04.",
        )
        self.fault(
            unreadable,
            f"the {role} {{{role}}} is not a date, or has day and month the other way round from the rest.",
            "Write it as in 2026-03-04 or 2026-03-04T09:30:00+01:00, or leave its column out with --ignore.",
        )

    def fault(self, rows: Ints, problem: str, remedy: str, /, **details: Sequence[str]) -> None:
        """Record what is wrong with some rows. In `problem`, {role} stands for the row's cell as written.

        Each of `details` has a text for each of the first rows, and can be used in the same way.
        """
        if not len(rows):
            return
        shown = self.in_sheet(rows[:SHOWN]).tolist()
        fields = {field for _, field, _, _ in Formatter().parse(problem) if field and field not in details}
        wanted = {role: self.sheet.text(self.columns[role]) for role in fields}
        cells = self.sheet.collect(
            lambda frame: frame.with_row_index(ROW).filter(pl.col(ROW).is_in(shown)).select(ROW, **wanted)
        )
        written = {row.pop(ROW): row for row in cells.to_dicts()}
        for index, (row, place) in enumerate(zip(shown, self.sheet.places(shown), strict=True)):
            values = {role: quoted(cell) for role, cell in written[row].items()}
            values |= {name: texts[index] for name, texts in details.items()}
            self._faults.append(f"{self.sheet.name}, {place}: {problem.format(**values)}")
        more = f"The same goes for {counted(len(rows) - SHOWN, 'more row')}. " if len(rows) > SHOWN else ""
        self._faults.append(more + remedy)

    def places(self, rows: Ints) -> list[str]:
        """Where the first few of these rows are."""
        return self.sheet.places(self.in_sheet(rows[:SHOWN]).tolist()) if len(rows) else []

    def in_sheet(self, rows: Ints) -> Ints:
        return rows if self._origins is None else self._origins[rows]

    def raise_if_errors(self) -> None:
        """Refuse the table if any fault has been recorded."""
        if self._faults:
            raise InputError("\n".join(self._faults))

    settle = raise_if_errors
