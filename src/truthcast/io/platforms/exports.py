"""What every platform's reader gives back, and how it finds its files."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from truthcast._runtime.wording import counted
from truthcast.io.formats.sheet import Sheet
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import Panel


class Export(NamedTuple):
    """An export as the two standard tables, and what they cannot say."""

    forecasts: Sheet
    outcomes: Sheet
    notes: list[str]
    kinds: Mapping[str, Kind] = {}
    """By question. Any other question's kind is plain from its rows."""
    rivals: Collection[str] = ()
    """Ensembles among the forecasters, which are shown and not ranked."""
    reading: str = ""
    """What the input was taken for, such as "a Metaculus export"."""
    finish: Callable[[Panel], Panel] | None = None
    """A last change to the panel that is built from the tables."""


def left_out(count: int, noun: str, reason: str) -> list[str]:
    return [f"Left out: {counted(count, noun)} {reason}."] if count else []


def header_key(header: str) -> str:
    """What is left without case, spacing and punctuation. A remark in brackets stays, as it tells columns apart."""
    return "".join(filter(str.isalnum, header.casefold()))


def having(sheets: Sequence[Sheet], headers: set[str]) -> list[Sheet]:
    """A file that was given twice, alone and in its folder, counts once."""
    keys = set(map(header_key, headers))
    return list({sheet.name: sheet for sheet in sheets if keys.issubset(map(header_key, sheet.headers))}.values())
