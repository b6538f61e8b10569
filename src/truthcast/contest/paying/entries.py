"""The table of a bet: each forecaster's forecast and stake."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import listed, quoted
from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.headers import plain
from truthcast.io.formats.sheet import from_frame, numbered
from truthcast.io.layout import Layout
from truthcast.io.reading import read_table
from truthcast.io.values.amounts import PERCENT, PLAIN, parse_amounts
from truthcast.io.values.numbers import is_missing
from truthcast.io.values.probabilities import read_probabilities
from truthcast.io.values.table import Table
from truthcast.prizes.money import MOST_CENTS, Money, to_cents
from truthcast.questions.chances import SUM_TOLERANCE, misses_one

ALIASES = {"stake": ("stakes", "amount", "wager", "bet"), "forecaster": ("bettor", "friend")}
_EITHER_MARK = r"^[\p{Sc} ]*[1-9][0-9]{0,2}[.,][0-9]{3}[\p{Sc} ]*$"
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "average", "mean", "pot")


class Entries(NamedTuple):
    """In the order of the names."""

    names: list[str]
    options: list[str]
    """Empty for a yes/no question."""
    forecasts: Floats
    """The chance of YES, or a row of the options' chances, for each name."""
    stakes: list[int]
    """In cents."""
    notes: list[str]


def read_entries(forecasts: Any, stakes: Mapping[str, Money] | Money | None, layout: Layout | None) -> Entries:
    table = _as_table(forecasts, layout)
    if layout and layout.ignore:
        table.keep(np.flatnonzero(~np.isin(table.text("forecaster"), layout.ignore)))
    owners = table.text("forecaster")
    summaries = [plain(name) in _SUMMARIES and name not in table.layout.keep for name in owners]
    table.fault(
        np.flatnonzero(summaries),
        "{forecaster} looks like a summary of the other rows, and would be paid.",
        "Remove the row, or pass it to --ignore. If it is someone's name, pass it to --keep.",
    )
    table.raise_if_errors()
    names, who = np.unique(np.array(owners, object), return_inverse=True)
    if len(names) < 2:
        raise InputError(f"A bet needs at least two forecasters, and {table.sheet.name} has {len(names)}.")
    options, chances = _forecasts(table, who, len(names))
    cents = _stakes_in(table, owners, stakes) if "stake" in table else _stakes_given(names.tolist(), stakes)
    if sum(cents.values()) > MOST_CENTS:
        raise InputError(f"The stakes come to more than the limit of {MOST_CENTS // 100:,}. Nothing was paid.")
    return Entries(names.tolist(), options, chances, [cents[name] for name in names], table.notes)


def typed_entries(rows: Sequence[tuple[str, str, str]], layout: Layout | None) -> Table:
    """Each forecaster's name, chance of YES and stake, as typed on the command line."""
    frame = pl.DataFrame(rows, ["forecaster", "probability", "stake"], orient="row")
    sheet = from_frame("the bet", frame, numbered("entry", 1))
    return Table(sheet, {name: place for place, name in enumerate(frame.columns)}, layout or Layout())


def _as_table(forecasts: Any, layout: Layout | None) -> Table:
    if isinstance(forecasts, Table):
        return forecasts
    source = _as_frame(forecasts) if isinstance(forecasts, Mapping) else forecasts
    return read_table(source, ["forecaster", "probability"], ["stake", "option"], aliases=ALIASES, layout=layout)


def _as_frame(forecasts: Mapping[str, Any]) -> pl.DataFrame:
    kinds = {isinstance(forecast, Mapping) for forecast in forecasts.values()}
    if len(kinds) != 1:
        raise InputError("Give every forecaster a chance of YES, or every forecaster {option: chance}.")
    if kinds == {False}:
        return pl.DataFrame({"forecaster": map(str, forecasts), "probability": map(str, forecasts.values())})
    rows = [(str(name), str(option), str(chance)) for name in forecasts for option, chance in forecasts[name].items()]
    return pl.DataFrame(rows, ["forecaster", "option", "probability"], orient="row")


def _forecasts(table: Table, who: Any, count: int) -> tuple[list[str], Floats]:
    chances = read_probabilities(table, "probability")
    table.raise_if_errors()
    labels = table.text("option") if "option" in table else [""] * len(table)
    options, which = np.unique(np.array(labels, object), return_inverse=True)
    limits.PROBABILITIES.check(count * len(options), table.sheet.name)
    firsts = np.unique(who * len(options) + which, return_index=True)[1]
    table.fault(np.setdiff1d(np.arange(len(table)), firsts), "{forecaster} has already answered.", "Keep one row.")
    table.fault(np.flatnonzero(np.isnan(chances)), "{forecaster} has no probability.", "Fill it in or remove the row.")
    table.raise_if_errors()
    grid = np.zeros((count, len(options)))
    grid[who, which] = chances
    if "option" not in table:
        return [], grid[:, 0]
    if len(options) < 2:
        raise InputError(f"{table.sheet.name} names one option. Give two or more, or no option column for yes/no.")
    totals = grid.cumsum(axis=1)[:, -1:]  # in a fixed order, unlike `sum`
    table.fault(
        np.unique(who, return_index=True)[1][misses_one(totals[:, 0])],
        "the probabilities of {forecaster} do not sum to 1.",
        f"Make them sum to 1, give or take {SUM_TOLERANCE}.",
    )
    table.raise_if_errors()
    return options.tolist(), grid / totals


def _stakes_in(table: Table, owners: list[str], given: object) -> dict[str, int]:
    """With a row for each option, the stake may be repeated or given once."""
    if given is not None:
        raise InputError(f"{table.sheet.name} has a stake column, and a stake was given as well. Keep one of the two.")
    amounts = _amounts(table)
    stakes: dict[str, int] = {}
    for row in np.flatnonzero(~np.isnan(amounts)):
        try:
            cents = to_cents(np.format_float_positional(amounts[row], trim="-"), f"the stake of {quoted(owners[row])}")
        except InputError as error:
            raise InputError(f"{table.sheet.name}, {table.places(np.array([row]))[0]}: {error}") from None
        if stakes.setdefault(owners[row], cents) != cents:
            table.fault(np.array([row]), "{forecaster} has a second stake, {stake}.", "Give one for the whole bet.")
            table.raise_if_errors()
    table.fault(np.flatnonzero([name not in stakes for name in owners]), "{forecaster} has no stake.", "Fill it in.")
    table.raise_if_errors()
    return stakes


def _amounts(table: Table) -> Floats:
    """Each row's stake, or NaN. A spreadsheet may have given it a currency sign and marks between thousands."""
    cells = table.labels("stake")
    missing = is_missing(cells.names, table.layout.missing)
    amounts, units = parse_amounts(cells.names.set(pl.Series(missing), ""), table)
    either = cells.names.str.contains(_EITHER_MARK).to_numpy() & (table.layout.decimal_mark is None)
    table.fault(
        cells.rows(either),
        "the mark in the stake {stake} could be for thousands or decimals.",
        "Write it as 1000 or 1.00, or pass --decimal-mark point or comma.",
    )
    table.fault(cells.rows(units == PERCENT), "the stake {stake} is a percentage.", "Give an amount.")
    unreadable = ~missing & ~either & ~np.isin(units, (PLAIN, PERCENT))
    table.fault(cells.rows(unreadable), "the stake {stake} is not an amount.", "Write it as in 1250 or 12.50.")
    table.raise_if_errors()
    if len(signs := cells.used().str.extract(r"(\p{Sc})").drop_nulls().unique().sort()) > 1:
        raise InputError(f"{table.sheet.name} has stakes in {listed(signs.to_list())}. Give them all in one currency.")
    return cells.spread(amounts)


def _stakes_given(names: list[str], stakes: Mapping[str, Money] | Money | None) -> dict[str, int]:
    if stakes is None:
        raise InputError("There are no stakes. Add a stake column, or give one stake for everyone with --stake.")
    if not isinstance(stakes, Mapping):
        return dict.fromkeys(names, to_cents(stakes, "The stake"))
    cents = {str(name): to_cents(stake, f"The stake of {name!r}") for name, stake in stakes.items()}
    if unmatched := sorted(cents.keys() ^ set(names)):
        raise InputError(f"{unmatched[0]!r} has a forecast or a stake, but not both. Give each forecaster both.")
    return cents
