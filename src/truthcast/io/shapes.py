"""Find the forecasts and the outcomes in a sheet, be it long or wide."""

import re
from collections.abc import Mapping

from truthcast._runtime.wording import listed
from truthcast.io.doubts import refuse_confidence_in_picks, refuse_spilt_decimals
from truthcast.io.headers import FORECASTS, OUTCOMES, ROW_NUMBERS, Vocabulary, find_columns, names_of, plain, require
from truthcast.io.layout import Layout
from truthcast.io.sheet import Sheet
from truthcast.io.table import Table
from truthcast.io.times import DATE

# Beside forecasts, a weight could be the forecaster's and an answer could be their own.
LONG = {**FORECASTS, **OUTCOMES, "outcome": OUTCOMES["outcome"].replace("answer label", "")}
LONG["question_weight"] = LONG.pop("weight")
# Beside forecasters' names, Market or Y is more likely one more of them.
WIDE = {
    **OUTCOMES,
    "question": OUTCOMES["question"].partition("|")[0],
    "outcome": OUTCOMES["outcome"].removesuffix(" y"),
    "option": FORECASTS["option"],
    "time": FORECASTS["time"],
}
BY_OPTION = {**OUTCOMES, "option": FORECASTS["option"]}
"""An outcome may be a 1 or a 0 beside each option."""
PERCENTAGE = re.compile(r"(100|[0-9]{1,2})([.,][0-9]*)?|(?i:|na|n/a|nan|-)")
FRACTION = re.compile(r"0?[.,][0-9]+|[0-9.,]+ ?%")


def shape_of(sheet: Sheet, layout: Layout) -> str:
    """What the columns without a role are named for: "forecaster", "question", "option", or "" if it is long."""
    keys = {plain(header): index for index, header in enumerate(sheet.headers) if header not in layout.keep}

    def has(role: str) -> bool:
        return bool(layout.column(role) or keys.keys() & names_of(role, FORECASTS))

    if layout.probability_column or keys.keys() & {"probability", "prob"} or (has("forecaster") and has("probability")):
        return ""
    people = names_of("forecaster", {"forecaster": FORECASTS["forecaster"].rpartition("|")[0]})
    if layout.forecaster_column or any(_holds_names(sheet, keys[key]) for key in keys.keys() & people):
        return "option" if has("question") else "question"
    is_form = has("forecaster") and not has("question") and not keys.keys() & names_of("outcome", WIDE)
    return "question" if is_form else "forecaster"


def forecasts_table(sheet: Sheet, layout: Layout, *, with_outcomes: bool) -> tuple[Table, Table | None]:
    """A sheet's forecasts in long form, and the outcomes that it holds, if they are wanted."""
    across = shape_of(sheet, layout)
    if across:
        from truthcast.io.wide import melt

        found = _wide_columns(sheet, layout, across)
        forecasts = melt(sheet, layout, found, across, lacks_outcomes=with_outcomes and "outcome" not in found)
        if not with_outcomes:
            _note_unused(forecasts, [sheet.headers[at] for role, at in found.items() if role not in FORECASTS])
    else:
        found = _long_columns(sheet, layout, LONG if with_outcomes else FORECASTS)
        forecasts = Table(sheet, _among(found, FORECASTS), layout)
        _note_unused(forecasts, _others(sheet, found))
    if not with_outcomes or len(_among(found, OUTCOMES)) < 2:
        return forecasts, None
    if across != "forecaster" and "outcome" in found and not found.keys() & {"resolved_at", "closed_at"}:
        forecasts.notes.append("With no resolved_at, questions resolve in the order of their first rows.")
    return forecasts, Table(sheet, _among(found, BY_OPTION), layout)


def outcomes_table(sheet: Sheet, layout: Layout, *, has_options: bool) -> Table:
    found = _find(sheet, BY_OPTION if has_options else OUTCOMES, layout)
    if "question" not in found and sheet.headers and plain(sheet.headers[0]) in ("", "index", "date"):
        found["question"] = 0
    require(sheet.name, sheet.headers, found, ("question", "outcome"))
    outcomes = Table(sheet, found, layout)
    _note_unused(outcomes, _others(sheet, found))
    return outcomes


def _long_columns(sheet: Sheet, layout: Layout, roles: Vocabulary) -> dict[str, int]:
    found = _find(sheet, roles, layout)
    require(sheet.name, sheet.headers, found, ("question", "forecaster", "probability"))
    refuse_confidence_in_picks(sheet, found, layout)
    refuse_spilt_decimals(sheet, found, layout)
    return {role.removeprefix("question_"): index for role, index in found.items()}


def _wide_columns(sheet: Sheet, layout: Layout, across: str) -> dict[str, int]:
    if across != "forecaster":
        roles = ["forecaster", "time", *(WIDE.keys() - {"option", "weight"} if across == "option" else ())]
        found = _find(sheet, {role: LONG[role] for role in LONG if role in roles}, layout)
        require(sheet.name, sheet.headers, found, {"forecaster", "question"} - {across})
        return found
    found = _find(sheet, WIDE, layout)
    first = next((role for role, index in found.items() if index == 0), None)
    if "question" not in found and first in (None, "time", "title") and _names_rows(sheet):
        found = {role: index for role, index in found.items() if index} | {"question": 0}
    require(sheet.name, sheet.headers, found, ["question"])
    return found


def _find(sheet: Sheet, roles: Vocabulary, layout: Layout) -> dict[str, int]:
    found = find_columns(sheet.name, sheet.headers, roles, layout)
    doubted = {role for role in found.keys() & {"closed_at", "resolved_at"} if not layout.column(role)}
    return {role: index for role, index in found.items() if role not in doubted or _says_when(sheet, index)}


def _says_when(sheet: Sheet, column: int) -> bool:
    """A column headed Closed or Resolved may say whether, and a cutoff may be a threshold."""
    key = plain(sheet.headers[column])
    if key in ("closed", "resolved"):
        return _first_cell(sheet, column).lower() not in ("0", "1", "true", "false", "yes", "no")
    return key not in ("cutoff", "due", "ends", "expires", "expiry") or sheet.holds(column, DATE)


def _first_cell(sheet: Sheet, column: int) -> str:
    cell = sheet.first[0, column] if len(sheet.first) else None
    return "" if cell is None else str(cell).strip()


def _holds_names(sheet: Sheet, column: int) -> bool:
    return column < len(sheet.headers) and not FRACTION.fullmatch(_first_cell(sheet, column))


def _names_rows(sheet: Sheet) -> bool:
    """Under an unfamiliar header, a first column of numbers up to 100 could be a forecaster's."""
    if not _holds_names(sheet, 0):
        return False
    familiar = plain(sheet.headers[0]) in {*names_of("question", FORECASTS), *ROW_NUMBERS, "round", "day", "week"}
    return familiar or not PERCENTAGE.fullmatch(_first_cell(sheet, 0))


def _among(found: Mapping[str, int], roles: Vocabulary) -> dict[str, int]:
    return {role: index for role, index in found.items() if role in roles}


def _others(sheet: Sheet, found: Mapping[str, int]) -> list[str]:
    return [header for index, header in enumerate(sheet.headers) if index not in found.values()]


def _note_unused(table: Table, headers: list[str]) -> None:
    """A misspelt optional column would otherwise change the results unseen."""
    if unused := [header for header in headers if header and header not in table.layout.ignore]:
        table.notes.append(f"Columns not used in {table.sheet.public_name}: {listed(unused, 10)}.")
