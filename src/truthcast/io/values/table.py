"""A sheet's columns by role, read as names, numbers or times. Bad cells are gathered and refused together."""

from collections.abc import Mapping, Sequence
from string import Formatter

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.wording import SHOWN, counted, quoted
from truthcast.errors import InputError
from truthcast.io.formats.sheet import ROW, Sheet
from truthcast.io.layout import Layout
from truthcast.io.values.cells import Cells, Labels, is_time, read_cells
from truthcast.io.values.names import unified
from truthcast.io.values.numbers import from_percent, is_missing, parse_numbers
from truthcast.io.values.times import COUNTED_BEFORE, DAY, parse_times, unknown_zones, zone_in_header
from truthcast.questions.panel import NEVER


class Table:
    """Rows that are blank, or that repeat the header, are left out."""

    def __init__(self, sheet: Sheet, columns: Mapping[str, int], layout: Layout) -> None:
        self.sheet, self.columns, self.layout = sheet, columns, layout
        self.notes: list[str] = []
        self.settled: dict[str, str] = {}
        """The scale and the order of dates, where the layout left them open and the whole column settled them."""
        self._faults: dict[str, list[str]] = {}
        self._remedies: list[str] = []
        self._zones = {role: self._zone(role) for role in columns if is_time(role)}
        shifted = {role for role, zone in self._zones.items() if zone is not None or sheet.days_ahead}
        grouped = "value" in columns and (layout.decimal_mark == "comma" or sheet.points_may_group)
        self._cells, self._origins = read_cells(sheet, columns, as_text=shifted | ({"value"} if grouped else set()))

    def __len__(self) -> int:
        return self._cells.size

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def header(self, role: str) -> str:
        return self.sheet.headers[self.columns[role]]

    def keep(self, rows: Ints) -> None:
        """Drop all other rows."""
        self._cells, self._origins = self._cells.take(rows), self.in_sheet(rows)

    def release(self) -> None:
        """Free the cells once they have been read. Rows can still be faulted."""
        self._cells = Cells(len(self), {}, {})

    def spellings(self, role: str) -> Labels | None:
        """A column as text, if it has any. Of a column of numbers or times, only the cells that were not clean."""
        return self._cells.labels.get(role)

    def labels(self, role: str) -> Labels:
        return self.spellings(role) or Labels(np.zeros(len(self), np.uint32), pl.Series([""]))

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

    def clean_numbers(self, role: str) -> Floats:
        """Each row's number if it is written plainly and is no mark for a missing value, and otherwise NaN."""
        values = self._cells.clean[role] if role in self._cells.clean else np.full(len(self), np.nan)
        if not self.layout.missing:
            return values
        marks, signed = parse_numbers(pl.Series(self.layout.missing), may_be_large=False)
        return np.where(np.isin(values, marks[~signed]), np.nan, values)

    def written_numbers(
        self, role: str, *, may_be_large: bool, words: Sequence[str] = ()
    ) -> tuple[Floats, Bools | None]:
        """Each row's number as written, or NaN, and the rows with percent signs. `words` are let pass."""
        values, percent = self.clean_numbers(role), None
        if labels := self.spellings(role):
            parsed, signed = parse_numbers(labels.names, may_be_large=may_be_large)
            missing = is_missing(labels.names, [*self.layout.missing, *words])
            self.fault(
                labels.rows(~np.isfinite(parsed) & ~missing),
                f"the {role} {{{role}}} is not a number.",
                "Write it as in 0.25, with no mark between thousands. If it means no value, pass it to --missing.",
            )
            values = np.fmin(values, labels.spread(np.where(missing | np.isinf(parsed), np.nan, parsed)))
            percent = labels.spread(signed) if signed.any() else None
        return values, percent

    def times(self, *roles: str) -> list[Ints]:
        """Each role's times, NEVER where missing. They are read together, to settle the order of dates."""
        clean = self._cells.clean
        found = {role: clean[role] if role in clean else np.full(len(self), NEVER) for role in roles}
        if spelled := {role: labels for role in roles if (labels := self.spellings(role))}:
            names = pl.concat(labels.names for labels in spelled.values())
            missing = is_missing(names, [*self.layout.missing, "tbd", "tba"])
            zones = [self._zones.get(role) for role, labels in spelled.items() for _ in labels.names]
            times, ambiguous = parse_times(
                names.set(pl.Series(missing), ""), self.layout.date_order, zones, self.sheet.days_ahead, self.settled
            )
            unreadable, start = (times == NEVER) & ~missing & ~ambiguous, 0
            for role, labels in spelled.items():
                own = slice(start, start := start + len(labels.names))
                self._fault_times(role, labels, ambiguous[own], unreadable[own])
                found[role] = np.minimum(found[role], labels.spread(times[own]))
        return list(found.values())

    def whole_days(self, role: str, times: Ints) -> Bools:
        """Which of this column's times were given as a date with no time of day."""
        zone, cells = round((self._zones[role] or 0) * DAY / 24), self.sheet.sample(self.columns[role])
        has_bare = not len(cells) or not cells.str.contains(":|^[0-9]{9}").all()
        return np.where((times >= COUNTED_BEFORE) & (times != NEVER) & ((times + zone) % DAY == 0), has_bare, False)

    def _zone(self, role: str) -> float | None:
        """The hours ahead of UTC of the column's times that have no known zone of their own."""
        zone = zone_in_header(self.header(role))
        if zone is None or isinstance(zone, str):
            if zone and self.layout.utc_offset is None:
                raise InputError(
                    f"{self.sheet.name}: the zone {zone} in the header {self.header(role)!r} is not one fixed offset "
                    "from UTC. Write it as in (UTC-5), or pass the offset in hours, as in --utc-offset=-5."
                )
            return self.layout.utc_offset
        return zone

    def _fault_times(self, role: str, cells: Labels, ambiguous: Bools, unreadable: Bools) -> None:
        self.fault(
            cells.rows(ambiguous),
            f"the {role} {{{role}}} could have its day, month and year in more than one order.",
            "Say which with --date-order dmy, mdy or ymd, or write dates as in 2026-03-04.",
        )
        zones = unknown_zones(cells.names) if unreadable.any() and self._zones.get(role) is None else None
        if zones is not None and (zoned := unreadable & zones.is_not_null().to_numpy()).any():
            self.fault(
                cells.rows(zoned),
                f"the {role} {{{role}}} is in a zone that is not one fixed offset from UTC.",
                f"Say how many hours {zones.filter(zoned)[0].upper()} is ahead of UTC, as in --utc-offset=-6.",
            )
            unreadable = unreadable & ~zoned
        self.fault(
            cells.rows(unreadable),
            f"the {role} {{{role}}} is not a date, or has day and month the other way round from the rest.",
            "Write it as in 2026-03-04 or 2026-03-04T09:30:00+01:00, or leave its column out with --ignore.",
        )

    def fault(self, rows: Ints, problem: str, remedy: str, /, **details: Sequence[str]) -> None:
        """Record what is wrong with some rows. In `problem`, {role} stands for the row's cell as written.

        Each of `details` has a text for each of the first rows, and can be used in the same way.
        """
        if not len(rows):
            return
        # One line of a wide sheet makes many rows, and is listed once.
        firsts = np.sort(np.unique(self.sheet.source_rows(self.in_sheet(rows)), return_index=True)[1])
        indices = firsts[firsts < SHOWN] if details else firsts[:SHOWN]
        shown = self.in_sheet(rows[indices]).tolist()
        fields = {field for _, field, _, _ in Formatter().parse(problem) if field and field not in details}
        wanted = {role: self.sheet.text(self.columns[role]) if role in self else pl.lit("") for role in fields}
        cells = self.sheet.collect(
            lambda frame: frame.with_row_index(ROW).filter(pl.col(ROW).is_in(shown)).select(ROW, **wanted)
        )
        written = {row.pop(ROW): row for row in cells.to_dicts()}
        for index, row, place in zip(indices, shown, self.sheet.places(shown), strict=True):
            values = {role: quoted(cell) for role, cell in written[row].items()}
            values |= {name: texts[index] for name, texts in details.items()}
            self._faults.setdefault(place, []).append(problem.format(**values))
        more = len(firsts) - len(shown)
        self._remedies.append(f"The same goes for {counted(more, 'more row')}. {remedy}" if more else remedy)

    def places(self, rows: Ints) -> list[str]:
        """Where the first few of these rows are."""
        return self.sheet.places(self.in_sheet(rows[:SHOWN]).tolist()) if len(rows) else []

    def in_sheet(self, rows: Ints) -> Ints:
        return rows if self._origins is None else self._origins[rows]

    def raise_if_errors(self) -> None:
        """Refuse the table if any fault has been recorded."""
        if self._faults:
            lines = (
                f"{self.sheet.name}, {place}: {' Also, '.join(dict.fromkeys(problems))}"
                for place, problems in self._faults.items()
            )
            raise InputError("\n".join([*lines, *dict.fromkeys(self._remedies)]))
