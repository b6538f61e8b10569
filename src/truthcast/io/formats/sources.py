"""Open whatever the user gave as one or more sheets. Files are told apart by content, not by name."""

import io
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.content import Content, open_bytes, size
from truthcast.io.formats.delimited import read_delimited
from truthcast.io.formats.frames import from_pandas
from truthcast.io.formats.sheet import Sheet, from_frame, numbered
from truthcast.io.layout import Layout

Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Any
"""A path, `-` for standard input, an open file, or a polars or pandas frame."""

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods", ".gz"}
ZIP, GZIP, OLD_EXCEL = (b"PK\3\4", b"PK\5\6"), b"\x1f\x8b", b"\xd0\xcf\x11\xe0"


def open_source(source: Source, layout: Layout, noun: str, *, enough: Callable[[Sheet], bool] = bool) -> list[Sheet]:
    """`noun` names a frame in messages. A folder's subfolders are read unless one of its own files is `enough`."""
    name = f"the {noun} frame"
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return [from_frame(name, source, numbered("row", 0))]
    if hasattr(source, "iloc"):
        return [from_pandas(name, source)]
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        raise InputError(f"The {noun} must be a path or a polars or pandas frame, not {type(source).__name__}.")
    try:
        sheets = (
            _open_stream(source, f"the {noun}", layout)
            if hasattr(source, "read")
            else _open_path(Path(os.path.expanduser(source)), layout, enough)  # noqa: PTH111
        )
    except OSError as error:
        raise InputError(f"{error.filename or source} cannot be read: {error.strerror or error}.") from error
    if not sheets:
        raise InputError(f"{source} holds no table.")
    return sheets


def is_table(path: Path) -> bool:
    """Whether to read a file found in a folder or archive. Hidden and lock files are passed over."""
    return path.suffix.lower() in TABLE_SUFFIXES and not any(part.startswith((".", "~$")) for part in path.parts)


def _open_path(path: Path, layout: Layout, enough: Callable[[Sheet], bool]) -> list[Sheet]:
    if str(path) == "-":
        return _open_stream(sys.stdin.buffer, "standard input", layout)
    if path.is_dir():
        sheets = _open_members(path, "*", layout)
        return sheets if any(map(enough, sheets)) else sheets + _open_members(path, "*/**/*", layout)
    if path.is_file():
        return open_file(str(path), path, layout)
    with path.open("rb") as pipe:
        return _open_stream(pipe, str(path), layout)


def _open_members(folder: Path, pattern: str, layout: Layout) -> list[Sheet]:
    found = (path for path in folder.glob(pattern) if is_table(path.relative_to(folder)) and path.is_file())
    members = sorted(islice(found, limits.MEMBERS.most + 1))
    limits.MEMBERS.check(len(members), str(folder))
    return [sheet for member in members for sheet in open_file(str(member), member, layout)]


def _open_stream(stream: Any, name: str, layout: Layout) -> list[Sheet]:
    data = io.BytesIO()
    while chunk := stream.read(2**20):
        data.write(chunk.encode() if isinstance(chunk, str) else chunk)
        limits.LOADED_BYTES.check(data.tell(), name)
    return open_file(name, data.getvalue(), layout)


def open_file(name: str, content: Content, layout: Layout, *, packed: bool = False) -> list[Sheet]:
    """`packed` files came out of an archive, and may not be archives themselves."""
    limits.STREAMED_BYTES.check(size(content), name)
    with open_bytes(content) as stream:
        start = stream.read(4096)
    if not start:
        raise InputError(f"{name} is empty.")
    if start.startswith(b"PAR1"):
        return [_read_parquet(name, content)]
    if start.startswith((*ZIP, GZIP, OLD_EXCEL)):
        return _open_container(name, content, start, layout, packed=packed)
    letters = start.translate(None, b"\0\xef\xbb\xbf\xfe\xff \t\r\n")  # the same in every encoding
    if letters.startswith((b"{", b"[{", b"[[", b"[]")) or Path(name).suffix.lower() in (".json", ".jsonl"):
        from truthcast.io.formats.documents import read_json

        return read_json(name, content)
    return [read_delimited(name, content, layout)]


def _open_container(name: str, content: Content, start: bytes, layout: Layout, *, packed: bool) -> list[Sheet]:
    from truthcast.io.formats import archives

    is_workbook = start.startswith(OLD_EXCEL)
    if start.startswith(ZIP):
        with archives.open_zip(name, content) as archive:
            is_workbook = any(member.startswith(("xl/", "content.xml")) for member in archive.namelist())
    if is_workbook:
        from truthcast.io.formats.workbooks import read_workbook

        return read_workbook(name, content, layout)
    if packed:
        raise InputError(f"{name} is an archive inside an archive. Unpack it first.")
    members = archives.unzip(name, content, is_table) if start.startswith(ZIP) else archives.gunzip(name, content)
    return [sheet for inner, data in members for sheet in open_file(inner, data, layout, packed=True)]


def _read_parquet(name: str, content: Content) -> Sheet:
    try:
        frame = pl.scan_parquet(content, glob=False)
        limits.ROWS.check(frame.select(pl.len()).collect().item(), name)
        return replace(from_frame(name, frame, numbered("row", 1)), label=Path(name).stem)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{name} is a damaged Parquet file: {str(error).splitlines()[0]}") from error
