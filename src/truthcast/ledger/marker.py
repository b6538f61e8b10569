"""Tell a ledger from a table by its first line, importing nothing that a table does not need."""

from os import PathLike
from pathlib import Path

from truthcast.errors import InputError

FORMAT = "truthcast-ledger"
VERSION = 2


def is_ledger(source: object, outcomes: object) -> bool:
    """Only a regular file is looked at, because a look at a pipe would use it up."""
    if not isinstance(source, str | PathLike):
        return False
    try:
        if not Path(source).is_file():
            return False
        with Path(source).open("rb") as file:
            start = file.readline(4096)
    except (OSError, ValueError):  # the reader of tables says what is wrong
        return False
    found = b"{" in start[:4] and b'"format"' in start and f'"{FORMAT}"'.encode() in start
    if found and outcomes is not None:
        raise InputError(f"{source} is a ledger, which holds its own outcomes. Give it alone.")
    return found
