"""The second step of reading: by a complete layout, from sheets to a long table of forecasts and one of outcomes."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.assembly.declarations import kind_named, split_options
from truthcast.io.formats.headers import plain
from truthcast.io.formats.sheet import PADDING, ROW, Sheet
from truthcast.io.layout import OF_FORECASTS, OF_QUESTIONS, Layout, roles_of_forecasts
from truthcast.io.values.cells import INFO, is_time
from truthcast.io.values.numbers import LIST
from truthcast.io.values.table import Table

Columns = dict[str, int]


def read_tables(sheet: Sheet, results: Sheet | None, layout: Layout) -> tuple[Table, Table]:
    wanted = ("question", "option", *OF_QUESTIONS)
    facts, described = _by_role(results or sheet, layout.roles(outcomes=results is not None), wanted)
    if results is None and layout.shape != "forecasters":  # then each question has many rows, and may have none
        described = {role: at for role, at in described.items() if not role.endswith(INFO)}
        described = {} if described.keys() <= {"question", "option"} else described
    sheet, columns = _by_role(sheet, layout.roles(), OF_FORECASTS)
    if layout.shape != "long":
        sheet, columns = _melted(sheet, columns, layout)
    if "value" in columns and columns["value"] == columns.get("probability"):
        sheet, columns = _split_by_kind(sheet, columns, _fact(facts, described, "kind"))
    if "probability" in columns and sheet.sample(columns["probability"]).str.contains(LIST.pattern).any():
        sheet, columns = _unlisted(sheet, columns, _fact(facts, described, "order", "options"))
    return Table(sheet, columns, layout), Table(facts, described, layout)


def joined(sheet: Sheet, columns: Sequence[int]) -> pl.Expr:
    """One name from several columns, taken in the order of their headers so that two tables agree."""
    parts = [sheet.trimmed(index) for index in sorted(columns, key=lambda index: plain(sheet.headers[index]))]
    if not parts:
        return pl.int_range(1, pl.len() + 1).cast(pl.String)
    name = pl.concat_str([part.fill_null("") for part in parts], separator=" / ")
    return pl.when(pl.any_horizontal(part != "" for part in parts)).then(name)


def level_of(header: str) -> float | None:
    """
    >>> [level_of(header) for header in ("q0.1", "P90", "2.5%", "median", "Q1")]
    [0.1, 0.9, 0.025, 0.5, None]
    """
    if match := re.fullmatch(r"(?i)(?:q|p|quantile)?[ _]?(0?\.[0-9]+)", header):
        return float(match[1])
    match = re.fullmatch(r"(?i)(?:q(?=\d\d|5)|p|(?=.*(?:%|ile)))[ _]?(\d\d?(?:\.\d+)?) ?(%|th percentile)?", header)
    return round(float(match[1]) / 100, 12) if match else 0.5 if header.lower() == "median" else None


def _by_role(sheet: Sheet, roles: dict[str, list[str]], wanted: Collection[str]) -> tuple[Sheet, Columns]:
    """The sheet with one column for each wanted role. Columns that share a role are joined into a new one."""
    having: dict[str, list[int]] = {"question": []}
    for index, name in enumerate(sheet.names):
        for role in roles.get(name, ()):
            having.setdefault(name + INFO if role == "info" else role, []).append(index)
    if len(having["question"]) > 1:
        having |= {sheet.names[index] + INFO: [index] for index in having["question"]}
    columns = {}
    for role, own in having.items():
        if role not in wanted and not role.endswith(INFO):
            continue
        if len(own) != 1:
            header = " and ".join(sheet.headers[index] for index in own)
            if is_time(role):  # a date and then its time of day
                own.sort(key=lambda index: "date" not in plain(sheet.headers[index]))
                cells = pl.concat_str([sheet.text(index) for index in own], separator=" ", ignore_nulls=True)
            elif role in ("question", "forecaster", "group", "series"):
                cells = joined(sheet, own)
            else:
                raise InputError(f"{sheet.name}: the columns {header} are both the {role}. Give that role to one.")
            sheet, own = sheet.with_column(header or "row", cells), [len(sheet.headers)]
        columns[role] = own[0]
    return sheet, columns


def _melted(sheet: Sheet, columns: Columns, layout: Layout) -> tuple[Sheet, Columns]:
    """One row for each filled cell of the columns of forecasts."""
    roles, across = layout.roles(), str(layout.shape)[:-1]
    wide = [index for index, name in enumerate(sheet.names) if "forecasts" in roles.get(name, ())]
    shared = {role: index for role, index in columns.items() if role != across}
    used = sorted({*wide, *shared.values()})
    cells = sheet.collect(lambda rows: rows.select(map(sheet.text, used)).head(limits.ROWS.most // len(used) + 1))
    limits.ROWS._replace(unit="cells").check(len(cells) * len(used), sheet.name)
    header_again = (pl.col(str(at)).str.strip_chars(PADDING).fill_null("") == sheet.headers[at] for at in used[:3])
    cells = cells.with_row_index(ROW).filter(~pl.all_horizontal(header_again))
    values = pl.concat(cells.select(map(str, wide)).get_columns())
    filled = values.str.strip_chars(PADDING).fill_null("").ne("").arg_true().to_numpy()
    which, rows = np.divmod(filled, max(len(cells), 1))
    headers = [sheet.headers[index] for index in wide]
    names = pl.Series(across, [str(level_of(header)) for header in headers] if across == "quantile" else headers)
    long = cells.select(ROW, **{role: str(index) for role, index in shared.items()})[rows]
    long = long.with_columns(names.gather(which), values.gather(filled).alias("forecast"))
    percent = all(re.search(r"(?i)[(\[] ?(in )?(%|percent|0 ?[-–] ?100)", header) for header in headers)
    titles = [*(sheet.headers[index] for index in shared.values()), across, headers[0] if percent else "forecast"]
    found = {role: index for index, role in enumerate([*shared, across])}
    return sheet.rearranged(long, titles), found | dict.fromkeys(roles_of_forecasts(layout.kind), len(found))


def _fact(sheet: Sheet, columns: Columns, *roles: str) -> dict[str, str]:
    """What the first of these columns that is filled says about each question."""
    cells = [sheet.trimmed(columns[role]).replace("", None) for role in roles if role in columns]
    if not cells:
        return {}
    question = sheet.trimmed(columns["question"])
    facts = sheet.collect(lambda rows: rows.select(key=question, fact=pl.coalesce(cells)).drop_nulls())
    return dict(facts.unique("key").rows())


def _split_by_kind(sheet: Sheet, columns: Columns, kinds: dict[str, str]) -> tuple[Sheet, Columns]:
    """One column holds both probabilities and values, and each question's kind says which."""
    numeric = [name for name, word in kinds.items() if kind_named(word) in ("number", "date")]
    is_value, at = sheet.trimmed(columns["question"]).is_in(numeric), columns["value"]
    split = sheet.with_column(sheet.headers[at], pl.when(~is_value.fill_null(False)).then(sheet.text(at)))
    split = split.with_column(sheet.headers[at], pl.when(is_value).then(sheet.text(at)))
    return split, columns | {"probability": len(sheet.headers), "value": len(sheet.headers) + 1}


def _unlisted(sheet: Sheet, columns: Columns, menus: dict[str, str]) -> tuple[Sheet, Columns]:
    """A cell that lists a probability for each option becomes a row for each."""
    texts = {"option": pl.lit(None, pl.String)} | {role: sheet.text(index) for role, index in columns.items()}
    rows = sheet.collect(lambda cells: cells.select(**texts).with_row_index(ROW))
    options = pl.DataFrame(
        [(name, split_options(text)) for name, text in menus.items()], {"key": str, "menu": pl.List(str)}, orient="row"
    )
    cell = pl.col("probability").str.strip_chars(PADDING)
    rows = rows.join(
        options, left_on=pl.col("question").str.strip_chars(PADDING), right_on="key", how="left", maintain_order="left"
    )
    barred = pl.when(cell.str.contains("[|;]")).then(cell.str.extract_all(r"[^|;\[\]()]+"))
    numbers = barred.otherwise(cell.str.replace_all(" %", "%").str.extract_all(r"[^\[\]()\s,\"']+"))
    rows = rows.with_columns(numbers=pl.when(cell.str.contains(LIST.pattern)).then(numbers))
    is_list, size = pl.col("numbers").is_not_null(), pl.col("numbers").list.len()
    for row, count in rows.filter(is_list, size.ne_missing(pl.col("menu").list.len())).select(ROW, size).head(1).rows():
        raise InputError(
            f"{sheet.name}, {sheet.places([row])[0]}: this cell lists {count} probabilities, but the question does not "
            "list as many options. Name them in the same order in a column headed options, as in red|green|blue."
        )
    lists = {"probability": "numbers", "option": "menu"}
    rows = rows.with_columns(
        pl.when(is_list).then(many).otherwise(pl.concat_list(one)).alias(one) for one, many in lists.items()
    )
    titles = [sheet.headers[columns[role]] if role in columns else role for role in texts]
    long = rows.select(ROW, *texts).explode(*lists)
    return sheet.rearranged(long, titles), {role: index for index, role in enumerate(texts)}
