"""Which columns name the question and the forecaster."""

from truthcast._runtime.wording import listed
from truthcast.io.headers import rank
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.inference.wide import ROW_NUMBERS, could_be_forecasts
from truthcast.io.layout import DATES


def claim_keys(table: Survey, apart: Survey | None, shape: str) -> None:
    both = [table, apart] if apart else [table]
    for name in table.layout.question_column:  # the two tables may head it differently
        if not any([survey.give(name, "question") for survey in both]):  # noqa: C419
            raise table.error(
                f"there is no column {name!r} for --question-column, only {listed(table.sheet.names, 30)}."
            )
    if shape != "forecasters":
        _claim_name(table, "forecaster")
    ids = [[column for column in survey.free if column.key == "questionid"] for survey in both]
    for survey, found in zip(both, ids, strict=True):  # where every table has an ID, Question holds titles
        survey.claim("question", found if all(ids) else [])
    if shape != "questions":  # beside forecasters' names, Market is more likely one more of them
        _claim_name(table, "question", 1 if shape == "forecasters" else 9)
    if apart:
        _claim_alike(apart, table)
        _claim_name(apart, "question")
    if apart and shape != "questions":
        _claim_alike(table, apart)
        _add_shared_keys(table, apart)
    if shape == "forecasters" and not table.having("question"):
        _claim_first_column(table)
    elif shape != "questions":
        _claim_scoringutils(table)
        if table.having("forecaster") and table.suiting("question") == table.columns[:1]:
            table.claim("question", table.columns[:1])
        table.require("question")
    if apart:
        _claim_alike(apart, table, set(table.sheet.headers) if shape == "questions" else None)
        apart.require("question")
    if shape != "forecasters" and not table.having("forecaster"):
        _claim_nameless_forecaster(table, shape)


def _claim_name(table: Survey, role: str, weakest: int = 9) -> None:
    """A less likely header is a rival if it tells apart rows that the likeliest does not, short of numbering them."""
    found = table.candidates(role, weakest)
    if not table.having(role) and (chosen := table.claim(role, found)) and rank(role, chosen.key) not in (0, 1):
        rivals = [other for other in found[1:] if table.repeats([other]) and table.varies(other, [chosen])]
        if rivals:
            raise table.rivalry(role, [chosen, *rivals])


def _claim_alike(table: Survey, other: Survey, names: set[str] | None = None) -> None:
    """The question goes by the other table's headers for it, or is the column that holds that table's questions."""
    theirs = other.having("question")
    if table.having("question") or not (theirs or names):
        return
    found = [column for column in table.free if column.key in {key.key for key in theirs}]
    if len(found) != len(theirs) or not found:
        # Numbers could match by chance, unless they come first. A corner cell is often left blank.
        names, ranked = names or theirs[0].values, table.candidates("question", 1)
        found = [c for c in table.free if c.mostly(names.__contains__) and not (c.is_numbers and c.index)]
        found = [] if ranked else found or [column for column in table.free if not column.index and not column.key]
        if len(found) > 1:
            raise table.rivalry("question", found)
    for column in found:
        column.roles = ["question"]


def _add_shared_keys(table: Survey, apart: Survey) -> None:
    """Add columns that both tables have, for as long as they tell more rows of the outcomes apart."""
    keys, theirs = table.having("question"), {column.key: column for column in table.free if column.key}
    if any(column.is_given for column in keys) or len(keys) != len(apart.having("question")):
        return
    shared = [c for c in apart.free if c.key in theirs and all(rank(role, c.key) is None for role in DATES)]

    def repeats(*more: Column) -> int:
        keys = [*apart.having("question"), *more]
        return apart.repeats(keys + apart.having("option")) if keys else len(apart.sheet.top)

    while shared and repeats(best := min(shared, key=repeats)) < repeats():
        best.roles, theirs[best.key].roles = ["question"], ["question"]
        shared.remove(best)


def _claim_scoringutils(table: Survey) -> None:
    """In the table of the R package scoringutils, all the other columns name the question."""
    keys = {column.key for column in table.columns}
    if not table.having("question") and ({"observed", "predicted"} <= keys or {"truevalue", "prediction"} <= keys):
        if keys & {"sample", "sampleid"}:
            raise table.error("this table holds samples. Turn them into quantiles with as_forecast_quantile first.")
        for column in table.free:
            column.roles = ["question"] * (column.key not in ("observed", "truevalue", *ROW_NUMBERS))


def _claim_first_column(table: Survey) -> None:
    """Under an unfamiliar header, a first column of whole numbers could be a forecaster's.

    And beside a single column of numbers it could as well name the people, each with their one forecast.
    """
    first, is_number = next((c for c in table.columns if c.values), None), table.layout.kind in ("number", "date")
    if first and not first.roles and (not first.is_numbers or first.is_whole):
        familiar = (
            first.key in (*ROW_NUMBERS, "round", "day", "week", "year") or rank("question", first.key) is not None
        )
        numbers = [c for c in table.columns if c is not first and c.is_numbers and c.roles in ([], ["forecasts"])]
        could_be_people = len(numbers) == 1 and not (
            numbers[0].is_given or table.layout.shape or table.repeats([first])
        )
        first.roles = ["question"] * (familiar or not (could_be_people or could_be_forecasts(table, first)))
    elif is_number:  # a sheet of nothing but amounts has its rows numbered
        return
    table.require("question")


def _claim_nameless_forecaster(table: Survey, shape: str) -> None:
    """A form's one column of words, or the first level of the files' paths that answers no question twice."""
    parts, paths = table.having("question", "option", "quantile"), [c for c in table.free if c.name.startswith(PATH)]
    if shape == "questions":
        words = [column for column in table.free if column.values and not (column.is_numbers or column.is_dates)]
        table.claim("forecaster", [column for column in words if not table.repeats([column])])
    elif table.candidates("time"):  # then a second answer could be a revision
        table.claim("forecaster", paths)
    else:
        people = [path for path in paths if not any(table.varies(other, [*parts, path]) for other in paths)]
        table.claim("forecaster", [path for path in people if table.varies(path, parts)][:1])
    table.require("forecaster")
