"""Which columns name the question and the forecaster."""

from truthcast.io.headers import rank
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import FRACTION, Column, Survey
from truthcast.io.inference.wide import ROW_NUMBERS
from truthcast.io.layout import DATES


def claim_keys(table: Survey, apart: Survey | None, shape: str) -> None:
    if shape != "forecasters":
        _claim_name(table, "forecaster")
    if shape != "questions":
        _claim_question(table, apart, shape)
    if apart:
        _claim_like(apart, table, shape)
        if shape != "questions":
            _add_shared_keys(table, apart)
    if shape == "forecasters" and not table.having("question"):
        _claim_first_column(table)
    if shape not in ("forecasters", "questions") or (apart and not table.having("question") and shape != "questions"):
        table.require("question")
    if apart:
        if not apart.having("question"):
            _claim_by_values(apart, _asked(table, shape))
        apart.require("question")
    if shape != "forecasters" and not table.having("forecaster"):
        _claim_nameless_forecaster(table, shape)


def _claim_name(table: Survey, role: str, weakest: int = 9) -> None:
    """A less likely header is a rival if it tells apart rows that the likeliest does not, short of numbering them."""
    found = table.candidates(role, weakest)
    if table.having(role) or not (chosen := table.claim(role, found)) or not rank(role, chosen.key):
        return
    rivals = [other for other in found[1:] if table.repeats([other]) and table.varies(other, [chosen])]
    if rivals and rank(role, chosen.key) != 1:
        table.refuse_rivals(role, [chosen, *rivals])


def _claim_question(table: Survey, apart: Survey | None, shape: str) -> None:
    surveys = [table, apart] if apart else [table]
    ids = [[column for column in survey.free if column.key == "questionid"] for survey in surveys]
    if all(ids) and not any(survey.having("question") for survey in surveys):  # then Question holds titles
        for survey, found in zip(surveys, ids, strict=True):
            survey.claim("question", found)
    # Beside forecasters' names, Market is more likely one more of them.
    _claim_name(table, "question", 1 if shape == "forecasters" else 9)
    keys = {column.key for column in table.columns}
    if (
        not table.having("question")
        and not apart
        and ({"observed", "predicted"} <= keys or {"truevalue", "prediction"} <= keys)
    ):
        if keys & {"sample", "sampleid"}:
            table.refuse("this scoringutils table holds samples. Turn them into quantiles with as_forecast_quantile.")
        for column in table.free:  # in scoringutils' table, all the other columns name the question
            column.roles = ["question"] * (column.key not in ("observed", "truevalue", *ROW_NUMBERS))


def _claim_like(apart: Survey, table: Survey, shape: str) -> None:
    """The outcomes' question goes by the same headers as the forecasts', or else by a usual name."""
    keys = [column.key for column in table.having("question")]
    same = [column for column in apart.free if column.key in keys]
    if same and len(same) == len(keys) and not apart.having("question"):
        for column in same:
            column.roles = ["question"]
    _claim_name(apart, "question")
    if shape != "questions" and not keys and (named := apart.having("question")):
        alike = [column for column in table.free if column.key == named[0].key]
        if not table.claim("question", alike):
            _claim_by_values(table, named[0].values)


def _asked(table: Survey, shape: str) -> set[str]:
    return set(table.sheet.headers) if shape == "questions" else table.having("question")[0].values


def _claim_by_values(table: Survey, asked: set[str]) -> None:
    """The column that holds the other table's questions. Numbers could do so by chance, unless they come first."""
    found = [c for c in table.free if c.mostly(asked.__contains__) and (not c.is_numbers or not c.index)]
    if len(found) > 1:
        table.refuse_rivals("question", found)
    table.claim("question", found or [column for column in table.free if not column.index and not column.key])


def _add_shared_keys(table: Survey, apart: Survey) -> None:
    """Add columns that both tables have, for as long as they tell more rows of the outcomes apart."""
    if (
        table.layout.question_column
        or table.layout.role
        or len(table.having("question")) != len(apart.having("question"))
    ):
        return
    theirs = {column.key: column for column in table.free if column.key}
    shared = [c for c in apart.free if c.key in theirs and all(rank(role, c.key) is None for role in DATES)]

    def repeats(*more: Column) -> int:
        keys = [*apart.having("question"), *more]
        return apart.repeats(keys + apart.having("option")) if keys else len(apart.sheet.top)

    while shared and repeats(best := min(shared, key=repeats)) < repeats():
        best.roles, theirs[best.key].roles = ["question"], ["question"]
        shared.remove(best)


def _claim_first_column(table: Survey) -> None:
    """Under an unfamiliar header, a first column of whole numbers could be a forecaster's."""
    first = next((column for column in table.columns if column.values), None)
    is_number = table.layout.kind in ("number", "date")
    if first and not first.roles:
        familiar = first.key in (*ROW_NUMBERS, "round", "day", "week") or rank("question", first.key) is not None
        whole = not first.mostly(FRACTION.fullmatch) and all(number % 1 == 0 for number in first.numbers)
        too_large = min(first.numbers, default=0) > 100 and not is_number
        if not first.is_numbers or (whole and (familiar or too_large)):
            first.roles = ["question"]
    has_labels = first and (not first.is_numbers or all(number % 1 == 0 for number in first.numbers))
    if not is_number or (has_labels and first and not first.roles):  # otherwise the rows are numbered
        table.require("question")


def _claim_nameless_forecaster(table: Survey, shape: str) -> None:
    """A form's first column of words, or the first level of the files' paths that answers no question twice."""
    parts, paths = table.having("question", "option", "quantile"), [c for c in table.free if c.name.startswith(PATH)]
    if shape == "questions":
        words = [column for column in table.free if column.values and not (column.is_numbers or column.is_dates)]
        table.claim("forecaster", [column for column in words[:1] if len(words) == 1 and not table.repeats(words)])
    elif table.candidates("time"):  # then a second answer could be a revision
        table.claim("forecaster", paths)
    else:
        people = [path for path in paths if not any(table.varies(other, [*parts, path]) for other in paths)]
        table.claim("forecaster", [path for path in people if table.varies(path, parts)][:1])
    table.require("forecaster")
