"""Which columns name the question and the forecaster. Together they must tell the rows apart."""

from truthcast._runtime.wording import listed
from truthcast.io.formats.headers import rank
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import Column, Survey, repeats
from truthcast.io.layout import DATES

ROW_NUMBERS = ("", "unnamed0", "index", "id", "no", "nr", "number", "row")


def claim_keys(table: Survey, facts: Survey, shape: str) -> None:
    both = [table] if facts is table else [table, facts]
    for name in table.layout.question_column:  # the two tables may head it differently
        if not any([survey.give(name, "question") for survey in both]):  # noqa: C419
            problem = f"there is no column {name!r} for --question-column, only {listed(table.sheet.names, 30)}."
            raise table.error(problem)
    if shape != "forecasters":
        table.claim("forecaster")
    ids = [[column for column in survey.free if column.key == "questionid"] for survey in both]
    for survey, found in zip(both, ids, strict=True):  # where every table has an ID, Question holds titles
        survey.claim("question", found if all(ids) else [])
    if shape == "questions":
        facts.claim("question", [column for column in facts.free if column.values & {*table.sheet.headers}] or None)
        asked = {name for column in facts.having("question") if facts is not table for name in column.values}
        for column in table.free:
            column.roles = ["forecasts"] * (column.header in asked and column.is_numbers)
    else:  # beside forecasters' names, Market is more likely one more of them
        _claim_question(table, 1 if shape == "forecasters" else 9)
        if facts is not table:
            _claim_join(table, facts)
        if not table.having("question") and not _claim_scoringutils(table):
            _claim_first_column(table, shape)
    if facts is not table:
        _claim_alike(facts, table.having("question"))
        facts.require("question")
    if shape != "forecasters" and not table.having("forecaster"):
        _claim_unnamed_forecaster(table, shape)
    if shape == "long" and not table.having("value"):  # its column may have been named for another role
        table.require("probability")


def _claim_question(table: Survey, weakest: int = 9) -> None:
    """A less likely header is a rival if it tells apart rows that the likeliest does not, short of numbering them."""
    found = [] if table.having("question") else table.candidates("question", weakest)
    if any(len(column.values) > 1 for column in table.having("forecaster")):  # an ID on each row names no question
        found = [column for column in found if rank("question", column.key) != 3 or repeats([column])]
    table.claim("question", found)
    rivals = [other for other in found[1:] if repeats([other]) and table.varies(other, found[:1])]
    if rivals and rank("question", found[0].key) not in (0, 1):
        raise table.rivalry("question", [found[0], *rivals])


def _claim_join(table: Survey, facts: Survey) -> None:
    """The question is what the two tables share. Shared headers join it while they tell more outcomes apart."""
    _claim_alike(facts, table.having("question"))
    _claim_question(facts)
    _claim_alike(table, facts.having("question"))
    keys, theirs = table.having("question"), {column.key: column for column in table.free if column.key}
    if any(column.is_given for column in keys) or len(keys) != len(facts.having("question")):
        return
    shared = [c for c in facts.free if c.key in theirs and all(rank(role, c.key) is None for role in DATES)]

    def left(*more: Column) -> int:
        own = [*facts.having("question"), *more]
        return repeats(own + facts.having("option")) if own else len(facts.sheet.top)

    while shared and left(best := min(shared, key=left)) < left():
        best.roles, theirs[best.key].roles = ["question"], ["question"]
        shared.remove(best)


def _claim_alike(table: Survey, theirs: list[Column]) -> None:
    """By the other table's headers for the question, or else by its values."""
    if table.having("question") or not theirs:
        return
    found = [column for column in table.free if column.key in {key.key for key in theirs}]
    if len(found) == len(theirs):
        for column in found:
            column.roles = ["question"]
    elif not table.candidates("question", 1):  # numbers could match by chance, unless they come first
        found = [c for c in table.free if c.mostly(theirs[0].values.__contains__) and not (c.is_numbers and c.index)]
        table.claim("question", found or [column for column in table.free[:1] if not column.key])


def _claim_scoringutils(table: Survey) -> bool:
    """In the table of the R package scoringutils, all the spare columns name the question."""
    keys = {column.key for column in table.columns}
    if not ({"observed", "predicted"} <= keys or {"truevalue", "prediction"} <= keys):
        return False
    if keys & {"sample", "sampleid"}:
        raise table.error("this table holds samples. Turn them into quantiles with as_forecast_quantile first.")
    dates = {"forecastdate": "deadline", "targetenddate": "resolved_at"}
    for column in table.free:
        if column.key not in ("observed", "truevalue", *ROW_NUMBERS):
            column.roles = ["question", dates.get(column.key, "series")] if dates.keys() <= keys else ["question"]
    return bool(table.having("question"))


def _claim_first_column(table: Survey, shape: str) -> None:
    """Under any header it names the questions, if it could be nothing else."""
    first, *rest = [column for column in table.columns if column.values] or table.columns
    numeric = [column for column in rest if column.is_numbers and column.roles in ([], ["forecasts"])]
    if shape != "forecasters":
        is_alone = bool(table.having("forecaster") and repeats([first])) and table.suiting("question") == [first]
    elif first.key in (*ROW_NUMBERS, "round", "day", "week", "year") or rank("question", first.key) is not None:
        is_alone = True
    elif first.is_numbers:
        is_larger = all(column.within(1 if first.within(100) else 100) for column in numeric)
        is_alone = first.mostly(str.isdecimal) and not first.is_yes_no and is_larger
    else:  # beside one column of numbers, words could as well name people, each with their one forecast
        is_alone = bool(len(numeric) != 1 or numeric[0].is_given or table.layout.shape or repeats([first]))
    if is_alone and not first.roles and first.fits("question"):
        first.roles = ["question"]
    elif not (table.layout.kind == "number" and shape == "forecasters" and (first.numbers % 1 > 0).any()):
        table.require("question")  # a sheet of nothing but amounts has its rows numbered


def _claim_unnamed_forecaster(table: Survey, shape: str) -> None:
    """A form's one column of words, or the first level of the files' paths that answers no question twice."""
    parts, paths = table.having("question", "option", "quantile"), [c for c in table.free if c.name.startswith(PATH)]
    if shape == "questions":
        table.claim("forecaster", [column for column in table.free if column.is_words and not repeats([column])])
    elif table.candidates("time"):  # then a second answer could be a revision
        table.claim("forecaster", paths)
    else:
        people = [path for path in paths if not any(table.varies(other, [*parts, path]) for other in paths)]
        table.claim("forecaster", [path for path in people if table.varies(path, parts)][:1])
    table.require("forecaster")
