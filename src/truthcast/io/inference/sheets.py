"""Which of several sheets holds the forecasts, and which the outcomes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile, zip_longest
from pathlib import PurePath

import polars as pl

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.formats.headers import plain, rank
from truthcast.io.formats.sheet import Sheet, from_frame
from truthcast.io.layout import CLOSES, Layout

PATH = "name in path"
"""Starts the header of each column that `_stacked` takes from the files' paths."""
HABITS = ("semicolons", "loses_percent_signs", "escaped", "days_ahead")
"""How a sheet writes its cells, which a table made of several must still allow for."""


def has(sheet: Sheet, layout: Layout, *roles: str, weakest: int = 9) -> bool:
    """Whether a header suggests one of these roles, or was named for it."""
    named = {plain(name) for role in roles for name in layout.columns(role)}
    named |= {plain(name) for table in (False, True) for name, own in layout.roles(table).items() if own[0] in roles}
    keys = set(map(plain, sheet.headers))
    return bool(keys & named) or any(rank(role, key) in range(weakest + 1) for role in roles for key in keys)


def holds_forecasts(sheet: Sheet, layout: Layout) -> bool:
    if has(sheet, layout, "probability", "value"):  # a blank template holds none
        others = (at for at, name in enumerate(sheet.headers) if rank("question", plain(name)) is None)
        return any(len(sheet.sample(at)) for at in others)
    return _is_wide(sheet, layout) and plain(sheet.label) != "outcomes"


def _is_wide(sheet: Sheet, layout: Layout) -> bool:
    return _count_numeric(sheet) > 1 and has(sheet, layout, "question", "forecaster", "outcome")


def _count_numeric(sheet: Sheet) -> int:
    return sum(map(sum, sheet.top.select(pl.all().str.contains(r"^[0-9]*[.,]?[0-9]+ ?%?$").any()).rows()))


def pick(sheets: Sequence[Sheet], label: str | None, noun: str, *tests: Callable[[Sheet], bool]) -> Sheet:
    """The sheet asked for, the one named `noun`, or the only one to pass the first test that any passes."""
    if label:
        for sheet in sheets:
            if label.casefold() in (sheet.label.casefold(), sheet.public_name.casefold()):
                return sheet
        raise InputError(f"There is no sheet called {label!r}, only {listed([s.label for s in sheets], 30)}.")
    candidates = [sheet for sheet in sheets if plain(sheet.label) in (noun, noun.removesuffix("s"))]
    fallbacks: list[Callable[[Sheet], bool]] = [lambda sheet: len(sheet.headers) > 1, bool]
    for test in (*tests, *fallbacks):
        candidates = candidates or [sheet for sheet in sheets if len(sheets) == 1 or test(sheet)]
    if len(candidates) > 1:
        option = "--outcomes-sheet" if noun == "outcomes" else "--sheet"
        raise InputError(
            f"The {noun} could be in any of {listed([s.name for s in candidates], 10)}. Choose with {option}, "
            "or put them in one table if all of them count."
        )
    return candidates[0]


def pick_both(sheets: list[Sheet], others: list[Sheet], layout: Layout) -> tuple[Sheet, Sheet | None, list[Sheet]]:
    """The forecasts, the outcomes if they stand apart, and the sheets left over. `others` were given as outcomes."""

    def has_numbers(sheet: Sheet) -> bool:
        return has(sheet, layout, "probability", "value")

    def has_outcomes(sheet: Sheet) -> bool:
        return has(sheet, layout, "outcome")

    def is_long(sheet: Sheet) -> bool:
        return has_numbers(sheet) and has(sheet, layout, "forecaster")

    def is_by_question(sheet: Sheet) -> bool:
        """Unlike a roster or a leaderboard."""
        return holds_forecasts(sheet, layout) and has(sheet, layout, "question", "outcome", weakest=2)

    # Files in nested folders, files under one header, and sheets of one's own forecasts are parts of one table.
    parts = [sheet for sheet in sheets if has_numbers(sheet)] if len(sheets) > 1 and not layout.sheet else []
    whole = {sheet.file.parent for sheet in parts if is_long(sheet)}
    parts = [sheet for sheet in parts if whole.isdisjoint(sheet.file.parent.parents)]
    nested = len({sheet.file.parent for sheet in parts}) > 1
    alike = all(s.headers == parts[0].headers and s.name[-1] != "]" and plain(s.label) != "forecasts" for s in parts)
    if is_stacked := len(parts) > 1 and (nested or alike or not whole):
        chosen, sheets = _stacked(parts), [sheet for sheet in sheets if sheet not in parts]
    else:
        chosen = pick(sheets, layout.sheet, "forecasts", is_long, is_by_question, lambda sheet: _is_wide(sheet, layout))
    rest = [sheet for sheet in sheets if sheet is not chosen]
    if not others and (layout.outcomes_sheet or not has(chosen, layout, "outcome", weakest=1)):
        others = (
            sheets if layout.outcomes_sheet else [s for s in rest if has_outcomes(s) or plain(s.label) == "outcomes"]
        )
    results = pick(others, layout.outcomes_sheet, "outcomes", has_outcomes) if others else None
    used = {chosen.name, results and results.name}
    unread = list({sheet.name: sheet for sheet in rest + others if sheet.name not in used}.values())
    lacks_deadlines = has(chosen, layout, "time") and not has(results or chosen, layout, *CLOSES)
    for sheet in unread:
        _refuse_if_needed(sheet, layout, parts[0] if is_stacked else None, lacks_deadlines)
    return chosen, results, unread


def _refuse_if_needed(unread: Sheet, layout: Layout, entry: Sheet | None, lacks_deadlines: bool) -> None:
    if entry and len(unread.headers) == len(entry.headers) and _count_numeric(unread) >= _count_numeric(entry) > 0:
        raise InputError(
            f"{unread.name} could hold forecasts too, but its header reads {listed(unread.headers)}. "
            f"Head it like {entry.public_name}, or move it elsewhere."
        )
    if lacks_deadlines and has(unread, layout, "question") and has(unread, layout, *CLOSES):
        raise InputError(
            f"{unread.name} seems to hold deadlines, but those are read from the outcomes. Move them there, or "
            "late forecasts would count. If they are no deadlines, give their column another header."
        )


def _stacked(parts: Sequence[Sheet]) -> Sheet:
    """One under another, with a column for each level of their paths at which they differ."""
    files = Counter(sheet.file for sheet in parts)
    paths = [
        (*s.file.parent.parts, PurePath(s.file.name.removesuffix(".gz")).stem, *[s.label] * (files[s.file] > 1))
        for s in parts
    ]
    shared, frames = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False)))), []
    levels = [at for at, names in enumerate(zip_longest(*paths), 1 - shared) if len(set(names)) > 1]
    spelling: dict[str, str] = {}
    for sheet, path in zip(parts, paths, strict=True):
        names = [spelling.setdefault(name.casefold(), name) for name in sheet.names]
        columns = {name: sheet.text(index) for index, name in enumerate(names)}
        columns |= {f"{PATH} {level}": pl.lit(name) for level, name in enumerate(path[shared:], 1) if level in levels}
        frames.append(sheet.collect(lambda rows, columns=columns: rows.select(**columns)))  # type: ignore[misc]
    starts = pl.Series([0, *accumulate(map(len, frames))])

    def places(rows: Sequence[int]) -> list[str]:
        owners = starts.search_sorted(pl.Series(rows), side="right") - 1
        return [
            f"{'/'.join(paths[file][shared:])}, {parts[file].places([row - starts[file]])[0]}"
            for file, row in zip(owners, rows, strict=True)
        ]

    name = str(parts[0].file if len(files) == 1 else PurePath(*paths[0][:shared]))
    habits = {habit: max(getattr(sheet, habit) for sheet in parts) for habit in HABITS}
    return replace(from_frame(name, pl.concat(frames, how="diagonal"), places), **habits)
