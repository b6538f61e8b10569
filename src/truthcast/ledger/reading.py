"""Read an exported ledger, checking every line."""

import json
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.contents import Ledger
from truthcast.ledger.entries import Entry, LedgerError
from truthcast.ledger.marker import FORMAT
from truthcast.ledger.protocol import follow

Progress = Callable[[int, int], None]
PROGRESS_LINES = 10_000


def read_ledger(
    path: str | PathLike[str], progress: Progress | None = None, check: Callable[[Ledger, Entry], None] | None = None
) -> Ledger:
    """Raises `LedgerError` at the first line that an honest server would not have written.

    `check` is called with each entry that obeys the rules, and with the ledger as it stood just before.
    """
    ledger = Ledger()
    state = ledger.state
    hidden: dict[str, int] = {}
    for number, line in _lines(Path(path), progress):
        if not state.length and b'"previous"' not in line and FORMAT.encode() not in line:
            start = line.strip()[:100].decode(errors="replace")
            raise InputError(f"{path} is not a ledger: it begins {start!r}. Give the server's export, in UTF-8.")
        try:
            entry = follow(state, _parsed(line))
            if check:
                check(ledger, entry)
        except LedgerError as error:
            raise LedgerError(f"{path}, line {number}: {error}. Download the ledger again, or contest it.") from error
        ledger.apply(entry)
        if entry.kind == "forecast" and entry.revealed is None:
            hidden.setdefault(entry.body["question"], entry.n)
    if not state.length:
        raise InputError(f"{path} is empty. Download the ledger again.")
    for question, n in hidden.items():
        if not state.is_sealed(question):
            raise LedgerError(
                f"{path}, entry {n}: the forecast is withheld, though the question {question} is not sealed. "
                "Download the ledger again, or contest it."
            )
    return ledger


def _lines(path: Path, progress: Progress | None) -> Iterator[tuple[int, bytes]]:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            for number, line in enumerate(iter(lambda: file.readline(limits.LINE_BYTES), b""), 1):
                if progress and size and number % PROGRESS_LINES == 0:
                    progress(file.tell(), size)
                if line.strip():
                    yield number, line
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise LedgerError("it is not JSON, so it has been cut or damaged") from error
