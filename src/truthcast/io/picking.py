"""Which of several sheets holds the forecasts, and which the outcomes."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.clocks import with_whole_times
from truthcast.io.doubts import refuse_unused_dates
from truthcast.io.headers import FORECASTS, KNOWN, check_named, names_of, plain
from truthcast.io.layout import Layout
from truthcast.io.shapes import WIDE, forecasts_table, outcomes_table, shape_of
from truthcast.io.sheet import Sheet
from truthcast.io.summaries import drop_summary_rows
from truthcast.io.table import Table


def find_tables(sheets: list[Sheet], others: list[Sheet], layout: Layout) -> tuple[Table, Table | None]:
    """`others` were given as the outcomes. Without any, the outcomes are looked for among `sheets`."""
    chosen, results = _pick_both(sheets, others, layout)
    used = [chosen, results] if results else [chosen]
    check_named(layout, [header for sheet in used for header in sheet.headers])
    layout = _joining_on_identifiers(used, layout)
    chosen = with_whole_times(chosen, layout)
    forecasts, outcomes = forecasts_table(chosen, layout, with_outcomes=results is None)
    if results:
        outcomes = outcomes_table(with_whole_times(results, layout), layout, has_options="option" in forecasts)
    by_question = shape_of(chosen, layout) == "forecaster"
    if outcomes is not None and ("time" in forecasts or not by_question):
        refuse_unused_dates(forecasts, outcomes, chosen)
    drop_summary_rows(forecasts, outcomes, wide=by_question)
    names_used = {sheet.name for sheet in used}
    unread = {sheet.public_name for sheet in sheets + others if sheet.name not in names_used}
    if unread:
        forecasts.notes.append(f"Not read: {listed(sorted(unread))}.")
    return forecasts, outcomes


def pick(sheets: list[Sheet], label: str | None, noun: str, *tests: Callable[[Sheet], bool]) -> Sheet:
    """The sheet asked for, the one named `noun`, or the only one to pass the first test that any passes."""
    if label:
        for sheet in sheets:
            if label.casefold() in (sheet.label.casefold(), Path(sheet.name).name.casefold()):
                return sheet
        raise InputError(f"There is no sheet called {label!r}, only {listed([s.label for s in sheets], 30)}.")
    candidates = [sheet for sheet in sheets if plain(sheet.label) in (noun, noun.removesuffix("s"))]
    for test in (*tests, lambda sheet: len(sheet.headers) > 1, lambda sheet: True):
        candidates = candidates or (sheets if len(sheets) == 1 else list(filter(test, sheets)))
    if len(candidates) > 1:
        flag = "--outcomes-sheet" if noun == "outcomes" else "--sheet"
        raise InputError(
            f"The {noun} could be in any of {listed([s.name for s in candidates], 10)}. Choose with {flag}."
        )
    return candidates[0]


def _pick_both(sheets: list[Sheet], others: list[Sheet], layout: Layout) -> tuple[Sheet, Sheet | None]:
    def has(sheet: Sheet, role: str) -> bool:
        given = layout.column(role)
        names = {plain(given)} if given else names_of(role, WIDE if role == "outcome" else FORECASTS)
        return not names.isdisjoint(map(plain, sheet.headers))

    def is_long(sheet: Sheet) -> bool:
        return has(sheet, "forecaster") and has(sheet, "probability")

    def is_wide(sheet: Sheet) -> bool:
        keys = set(map(plain, sheet.headers))
        return len(keys - KNOWN) > 1 and (has(sheet, "question") or has(sheet, "outcome"))

    def has_outcomes(sheet: Sheet) -> bool:
        return has(sheet, "outcome")

    chosen = pick(sheets, layout.sheet, "forecasts", is_long, is_wide)
    if not others and layout.outcomes_sheet:
        others = sheets
    elif not others and not has_outcomes(chosen):
        others = [
            sheet
            for sheet in sheets
            if sheet is not chosen and (has_outcomes(sheet) or plain(sheet.label) == "outcomes")
        ]
    return chosen, pick(others, layout.outcomes_sheet, "outcomes", has_outcomes) if others else None


def _joining_on_identifiers(sheets: list[Sheet], layout: Layout) -> Layout:
    """Where every table has a question ID, a column headed Question holds titles, which may repeat or differ."""
    if layout.question_column or not all("questionid" in map(plain, sheet.headers) for sheet in sheets):
        return layout
    return replace(layout, question_column="question id")
