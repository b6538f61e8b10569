"""JSON and JSON Lines, in the shapes that scripts and data frames write."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.content import Content, decode, load
from truthcast.io.formats.headers import plain, rank
from truthcast.io.formats.sheet import Sheet, from_frame

Record = dict[str, Any]
EXAMPLE = '{"question": "q1", "forecaster": "ada", "probability": 0.7}'
COLLECTIONS = ("forecasts", "predictions", "outcomes", "resolutions")


def read_json(name: str, content: Content) -> list[Sheet]:
    text = decode(name, load(name, content, limits.DOCUMENT_BYTES))
    try:
        lines, values = _parse(text)
        if len(values) < 2:
            return [sheet for value in values for sheet in _sheets(name, value, Path(name).stem)]
        return [_from_records(name, _as_records(values), "line", lines, Path(name).stem)]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON at column {error.colno} ({error.msg})."
        ) from error
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    except UnicodeError:
        raise InputError(f"{name} holds a \\u escape that is half of a character. Correct it.") from None
    except KeyError as error:
        raise InputError(f"{name} repeats the key {error} within one object. Keep one.") from None


def _parse(text: str) -> tuple[list[int], list[Any]]:
    """Each value at the top level, and the line that it starts on. Numbers stay as they were written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object)
    skip = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    lines, values, line, previous, start = [], [], 1, 0, skip(text).end()
    while start < len(text):
        line += text.count("\n", previous, start)
        value, end = decoder.raw_decode(text, start)
        lines.append(line)
        values.append(value)
        previous, start = start, skip(text, end).end()
    return lines, values


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


def _sheets(name: str, value: Any, label: str) -> Iterator[Sheet]:
    """One sheet, or one for each table that an object holds."""
    if isinstance(value, dict) and not _is_one_table(value):
        about = {key: item for key, item in value.items() if isinstance(item, str)}
        tables = {key: item for key, item in value.items() if _holds_table(key, item)}
        for key, item in tables.items():
            inner = name if len(tables) == 1 else f"{name} [{key}]"
            yield from (replace(sheet, about=about) for sheet in _sheets(inner, item, key))
    elif records := _as_records(value):
        yield _from_records(name, records, "record", range(1, len(records) + 1), label)


def _holds_table(key: str, item: Any) -> bool:
    if isinstance(item, dict):
        return key.casefold() in COLLECTIONS or not _is_one_table(item)
    return isinstance(item, list) and bool(item) and isinstance(item[0], dict | list)


def _is_one_table(value: Record) -> bool:
    return {"columns", "data"} <= value.keys() or not any(_holds_table(*pair) for pair in value.items())


def _as_records(value: Any) -> list[Any]:
    if isinstance(value, list):
        has_header = value and all(isinstance(row, list) for row in value)
        return _zipped(value[0], value[1:]) if has_header else value
    if not isinstance(value, dict) or not value:
        return []
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _zipped(value["columns"], value["data"])
    items = list(value.values())
    if all(isinstance(item, list) and len(item) == len(items[0]) for item in items):
        return _zipped(list(value), [list(row) for row in zip(*items, strict=True)])
    if not all(isinstance(item, dict) for item in items):
        return [value] if _names_question(value) else [{"question": q, "outcome": y} for q, y in value.items()]
    if _names_question(value):  # columns, each keyed by row
        rows = dict.fromkeys(row for item in items for row in item)
        return [{header: item.get(row) for header, item in value.items()} for row in rows]
    return items if _names_question(items[0]) else [{"": name, **item} for name, item in value.items()]


def _zipped(headers: list[Any], rows: list[Any]) -> list[Any]:
    """A row of the wrong length is passed on as it is, to be refused."""
    fits = [isinstance(row, list) and len(row) == len(headers) for row in rows]
    keys = list(_object([(str(header), None) for header in headers]))
    return [dict(zip(keys, row, strict=True)) if fit else row for row, fit in zip(rows, fits, strict=True)]


def _names_question(record: Mapping[str, Any]) -> bool:
    return any(len(key) > 1 and rank("question", plain(key)) is not None for key in record)


def _from_records(name: str, records: list[Any], noun: str, numbers: Sequence[int], label: str) -> Sheet:
    rows, origins = [], []
    for number, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{name}, {noun} {number}: this is not a row of the table. Write each as in {EXAMPLE}.")
        for row in _flattened(record):
            if "" in row and (nested := [key for key, cell in row.items() if isinstance(cell, dict)]):
                raise InputError(
                    f"{name} has objects under {row['']!r} and then {nested[0]!r}, and that nesting is not supported. "
                    f"Flatten it to a list of records, each as in {EXAMPLE}."
                )
            rows.append(row)
            origins.append(number)
    headers = list(dict.fromkeys(key for row in rows for key in row))
    limits.COLUMNS.check(len(headers), name)
    limits.SHEET_CELLS.check(len(headers) * len(rows), name)
    frame = pl.DataFrame([pl.Series(str(at), _texts(rows, key), pl.String) for at, key in enumerate(headers)])
    return from_frame(name, frame, lambda at: [f"{noun} {origins[row]}" for row in at], headers, label)


def _texts(rows: Sequence[Mapping[str, Any]], key: str) -> list[str | None]:
    return [cell if (cell := row.get(key)) is None or type(cell) is str else json.dumps(cell) for row in rows]


def _flattened(record: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """A record that holds several forecasts, or several options of one, becomes a row for each."""
    for key, item in record.items():
        if not isinstance(item, dict | list) or not item:
            continue
        if isinstance(item, dict) and rank("probability", plain(key)) is not None:
            parts = [{"option": option, key: probability} for option, probability in item.items()]
        elif isinstance(item, dict) and key.casefold() in COLLECTIONS:
            role = "forecaster" if _names_question(record) else "question"
            parts = [{role: name, "probability": probability} for name, probability in item.items()]
        elif key.casefold() in COLLECTIONS and all(isinstance(part, dict) for part in item):
            parts = list(item)
        else:
            continue
        rest = {other: value for other, value in record.items() if other != key}
        for part in parts:
            yield from _flattened(rest | part)
        return
    yield record
