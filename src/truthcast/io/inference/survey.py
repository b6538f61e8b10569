"""A sheet's columns, what their first cells hold, and the roles given to them so far."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.assembly.declarations import AXES, kind_named
from truthcast.io.assembly.outcomes import MEANINGS
from truthcast.io.formats.headers import NUMBER, plain, rank
from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout, flag
from truthcast.io.values.cells import is_time
from truthcast.io.values.numbers import LIST, MISSING
from truthcast.io.values.times import DATE

FRACTION = re.compile(r"[01]?[.,][0-9]+|[0-9.,]+ ?%")
CLOCK = re.compile(r"[0-9]{1,2}:[0-9]{2}")


class Column:
    def __init__(self, index: int, name: str, header: str, cells: list[str], blanks: set[str]) -> None:
        self.index, self.name, self.header, self.key, self.cells = index, name, header, plain(header), cells
        self.values = {cell for cell in set(cells) if cell.lower() not in blanks}
        self._first = [cell for cell in dict.fromkeys(cells) if cell in self.values][:100]
        self.is_dates = 2 * sum(bool(DATE.match(value)) for value in self._first) > len(self._first)
        self.is_numbers = not self.is_dates and self.mostly(NUMBER.fullmatch)
        self.is_words = bool(self.values) and not (self.is_numbers or self.is_dates or self.mostly(LIST.match))
        self.is_yes_no = bool(self.values) and all(value.lower() in MEANINGS for value in self.values)
        self.roles: list[str] = []
        self.is_given = False
        """Whether the user gave its roles."""

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Whether at least half of its first values pass. A few bad cells are for the strict reader to refuse."""
        return 2 * sum(bool(test(value)) for value in self._first) >= len(self._first) > 0

    @cached_property
    def numbers(self) -> Floats:
        """Each row's, or NaN. They are read roughly, which is enough to tell their size."""
        numeric = filter(NUMBER.fullmatch, self.values)
        digits = {cell: re.sub(r"[^0-9.eE-]|\.(?=[^.]*\.)", "", cell.replace(",", ".")) for cell in numeric}
        return pl.Series(list(map(digits.get, self.cells)), dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()

    @property
    def may_be_dates(self) -> bool:
        """Numbers may be too, if as a spreadsheet's days, compact dates or Unix time they all fall in 2015 to 2040."""
        numbers = self.numbers[np.isfinite(self.numbers)] if self.is_numbers else np.zeros(1)
        spans = [(42_005, 51_502), (20_150_101, 20_401_231), (1.42e9, 2.24e9), (1.42e12, 2.24e12)]
        return self.is_dates or any(
            len(numbers) and low <= numbers.min() and numbers.max() <= high for low, high in spans
        )

    def within(self, top: float) -> bool:
        """Whether at least half of its numbers lie between 0 and `top`."""
        return bool(2 * ((self.numbers >= 0) & (self.numbers <= top)).sum() >= np.isfinite(self.numbers).sum() > 0)

    def fits(self, role: str) -> bool:
        """Whether the values agree with a role that the header suggests."""
        if role in ("question", "forecaster", "group", "series"):
            return bool(self.values) and not self.mostly(FRACTION.fullmatch)
        if not self.values:
            return role != "time"
        if is_time(role):  # a column headed Closed may say whether, and a cutoff may be a threshold
            says_when = re.search("date|time|deadline|(at|on)$" + "|ed$" * self.is_numbers, self.key)
            return self.is_dates or (self.is_numbers and not self.within(1e4)) or bool(says_when and not self.is_yes_no)
        tests: dict[str, Callable[[], bool]] = {
            "probability": lambda: not self.is_words,
            "quantile": lambda: self.is_numbers and (self.key != "level" or not (self.numbers >= 1).any()),
            "title": lambda: not self.is_numbers,
            "kind": lambda: self.mostly(kind_named),
            "axis": lambda: self.mostly(lambda word: word.lower() in AXES),
            **dict.fromkeys(("order", "options"), lambda: self.mostly(lambda text: "|" in text or text[0] == "[")),
            **dict.fromkeys(("weight", "published"), lambda: self.is_numbers or self.key == "weight"),
        }
        return role not in tests or tests[role]()


class Survey:
    """`is_outcomes` marks a table that was given as the outcomes."""

    def __init__(self, sheet: Sheet, layout: Layout, roles: Iterable[str], *, is_outcomes: bool = False) -> None:
        self.sheet, self.layout, self.is_outcomes = sheet, layout, is_outcomes
        blanks = {*MISSING, "tbd", "tba", "withdrawn", *(mark.lower() for mark in layout.missing)}
        named = enumerate(zip(sheet.names, sheet.headers, sheet.top.iter_columns(), strict=True))
        self.columns = [Column(at, name, header, cells.to_list(), blanks) for at, (name, header, cells) in named]
        self._by_name = {column.name: column for column in self.columns}
        # Each of these overrides those before it.
        given = {name: [r for r in own if not layout.columns(r)] for name, own in layout.roles(is_outcomes).items()}
        given |= {name: ["forecasts"] for name in layout.keep if name in self._by_name and not is_outcomes}
        given |= {name: ["unused"] for name in layout.ignore if name in self._by_name}
        for role in set(roles) - {"question"}:
            for name in layout.columns(role):
                given[name] = ["deadline" if role == "closed_at" and "clos" not in name.lower() else role]
        for name, own in given.items():
            if own and not self.give(name, *own) and own[0] not in ("forecasts", "info", "unused"):
                raise self.error(f"there is no column {name!r} to be the {own[0]}, only {listed(sheet.names, 30)}.")

    def give(self, name: str, *roles: str) -> bool:
        """Give roles to the column that is spelled exactly so, or else alike but for case and punctuation."""
        alike = (column for column in self.columns if column.key == plain(name) != "")
        found = [self._by_name[name]] if name in self._by_name else list(alike)
        if len(found) > 1:
            raise self.error(f"{name!r} could mean any of the columns {named(found)}.")
        for column in found:
            column.roles, column.is_given = list(roles), True
        return bool(found)

    @property
    def free(self) -> list[Column]:
        return [column for column in self.columns if not column.roles]

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if not {*roles}.isdisjoint(column.roles)]

    def candidates(self, role: str, weakest: int = 9) -> list[Column]:
        """Those that have the role, or else those whose header and values agree with it, likeliest first.

        The name of a role that a contest rests on is taken at its word, so that bad cells are refused by line.
        """
        final = is_time(role) or role in ("question", "forecaster", "probability")
        ranks = {column: place for column in self.free if (place := rank(role, column.key)) in range(weakest + 1)}
        fitting = [column for column, place in ranks.items() if (final and not place) or column.fits(role)]
        return self.having(role) or sorted(fitting, key=lambda column: ranks[column] or 0)

    def claim(self, role: str, among: Sequence[Column] | None = None) -> None:
        """Give the role to the likeliest candidate, or refuse if two are as likely."""
        among = [] if self.having(role) else self.candidates(role) if among is None else among
        tied = [column for column in among if rank(role, column.key) == rank(role, among[0].key)]
        if len(tied) > 1:
            raise self.rivalry(role, tied)
        for column in tied:
            column.roles = [role]

    def varies(self, column: Column, within: Sequence[Column], *, quickly: bool = False) -> bool:
        """Whether rows that agree in some columns differ in another. `quickly` looks only at the first rows."""
        pairs = {row for row in zip(column.cells, *(key.cells for key in within), strict=True) if row[0]}
        found = len(pairs) > len({row[1:] for row in pairs})
        if found or quickly or self.sheet.is_all_in_top:
            return found
        keys, cells = [self.sheet.text(key.index) for key in within], self.sheet.text(column.index).alias("cell")
        counts = self.sheet.collect(lambda rows: rows.select(*keys, cells).filter(pl.col("cell") != "").unique())
        return bool(counts.drop("cell").n_unique() < len(counts))

    def require(self, *roles: str) -> None:
        if lines := self.lacking(*roles):
            raise self.error(f"the header reads {listed(self.sheet.headers, 12)}.{lines}")

    def lacking(self, *roles: str) -> str:
        """A line for each of these roles that has no column, naming those whose values would suit it."""
        lines = ""
        for role in (role for role in roles if not self.having(role)):
            found = self.suiting(role)
            option = flag(role, found[0].name if len(found) == 1 else "HEADER", outcomes=self.is_outcomes)
            guess = f" The values suggest {named(found)}." if found else ""
            lines += f"\nThere is no {role} column.{guess} Head one {role!r}, or pass {option}."
        return lines

    def suiting(self, role: str) -> list[Column]:
        """The spare columns whose values suit a role, whatever their headers."""
        spare = [c for c in self.columns if c.roles in ([], ["forecasts"]) and c.is_yes_no == (role == "outcome")]
        if role == "probability":
            return [column for column in spare if column.within(100) or column.mostly(LIST.match)]
        keys = self.having("question") if role == "forecaster" else []
        return [c for c in spare if c.fits(role) and not c.is_dates and (not keys or self.varies(c, keys))]

    def rivalry(self, role: str, rivals: Sequence[Column]) -> InputError:
        options = " or ".join(flag(role, column.name, outcomes=self.is_outcomes) for column in rivals[:3])
        return self.error(f"the columns {named(rivals)} could each be the {role}. Choose one, with {options}.")

    def doubt(self, role: str, columns: Sequence[Column], cost: str) -> InputError:
        """Columns that could have a role must not be passed over, where that would have this cost."""
        options = " or ".join(flag(role, column.name, outcomes=self.is_outcomes) for column in columns[:3])
        other = f"{'--keep' if columns[0].roles else '--ignore'} {columns[0].name!r}"
        return self.error(
            f"{named(columns)} could be the {role}, without which {cost}. Pass {options}, or else {other}."
        )

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.sheet.name}: {problem}")


def named(columns: Sequence[Column]) -> str:
    return listed([column.name for column in columns], 6)


def repeats(columns: Sequence[Column]) -> int:
    """How many of the first rows repeat an earlier one in all these columns."""
    rows = [row for row in zip(*(column.cells for column in columns), strict=True) if any(row)]
    return len(rows) - len(set(rows))
