"""Which columns name the question and the forecaster. Together they must tell the rows apart."""

from truthcast._runtime.wording import listed
from truthcast.io.headers import rank
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import Column, Survey, named, repeats
from truthcast.io.layout import DATES

ROW_NUMBERS = ("", "unnamed0", "index", "id", "no", "nr", "number", "row")


def claim_keys(table: Survey, facts: Survey, shape: str) -> None:
    both = [table] if facts is table else [table, facts]
    for name in table.layout.question_column:  # the two tables may head it differently
        if not any([survey.give(name, "question") for survey in both]):  # noqa: C419
            problem = f"there is no column {name!r} for --question-column, only {listed(table.sheet.names, 30)}."
            raise table.error(problem)
    if shape != "forecasters":
        _claim_name(table, "forecaster")
    ids = [[column for column in survey.free if column.key == "questionid"] for survey in both]
    for survey, found in zip(both, ids, strict=True):  # where every table has an ID, Question holds titles
        survey.claim("question", found if all(ids) else [])
    if shape == "questions":
        facts.claim("question", [column for column in facts.free if column.values & {*table.sheet.headers}] or None)
    else:  # beside forecasters' names, Market is more likely one more of them
        _claim_name(table, "question", 1 if shape == "forecasters" else 9)
        if facts is not table:
            _claim_join(table, facts)
        if not table.having("question") and not _claim_scoringutils(table):
            _claim_first_column(table, shape)
    if facts is not table:
        _claim_alike(facts, table.having("question"))
        facts.require("question")
    if shape != "forecasters" and not table.having("forecaster"):
        _claim_unnamed_forecaster(table, shape)


def _claim_name(table: Survey, role: str, weakest: int = 9) -> None:
    """A less likely header is a rival if it tells apart rows that the likeliest does not, short of numbering them."""
    found = [] if table.having(role) else table.candidates(role, weakest)
    table.claim(role, found)
    rivals = [other for other in found[1:] if repeats([other]) and table.varies(other, found[:1])]
    if rivals and rank(role, found[0].key) not in (0, 1):
        raise table.rivalry(role, [found[0], *rivals])


def _claim_join(table: Survey, facts: Survey) -> None:
    """The question is what the two tables share. Shared headers join it while they tell more outcomes apart."""
    _claim_alike(facts, table.having("question"))
    _claim_name(facts, "question")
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
        is_alone = bool(table.having("forecaster")) and table.suiting("question") == [first]
    elif first.key in (*ROW_NUMBERS, "round", "day", "week", "year") or rank("question", first.key) is not None:
        is_alone = True
    elif first.is_numbers:
        is_alone = first.mostly(str.isdecimal) and not first.is_yes_no and all(column.within(1) for column in numeric)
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


def refuse_repeats(table: Survey, facts: Survey, shape: str) -> None:
    """Where many rows repeat their keys, a key may have been missed, or the shape misjudged.

    With times they may be revisions, and are doubted only if a column of names would leave none.
    """
    keys = table.having("question", "forecaster", "option", "quantile")
    if 3 * repeats(keys) < max(len(table.sheet.top), 1):
        return
    spare = [c for c in table.free if c.fits("question") and not c.is_dates and repeats([*keys, c]) < repeats(keys)]
    if table.having("time") and len(table.having("forecasts")) != 1:
        is_one_person = any(len(column.values) == 1 and not column.is_given for column in table.having("forecaster"))
        spare = [c for c in spare if c.is_words and not repeats([*keys, c]) and "" not in c.cells[:1] + c.cells[-1:]]
        spare = [c for c in spare if is_one_person or (facts is table and 2 * len(c.values) <= len(c.cells))]
    elif shape != "long" and not table.layout.shape:
        spare += [c for c in table.having("forecasts") if c.fits("question") and not c.is_given and not spare]
    if spare:
        raise table.error(
            f"many rows have the same {named(keys)}, and differ in {named(spare)}. If that is part of the question's "
            "name, pass each part to --question-column. If it names the forecaster or the option, pass it to "
            "--forecaster-column or --option-column. Otherwise pass it to --ignore." + as_long(table, shape)
        )


def as_long(table: Survey, shape: str) -> str:
    """For a refusal that may come of a misjudged shape."""
    if shape == "long" or table.layout.shape:
        return ""
    lines = table.lacking("question", "forecaster", "probability")
    return f"\nIt was read as one column per {shape[:-1]}. If it has one row per forecast instead:{lines}"
