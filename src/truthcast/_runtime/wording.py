"""Pieces of notes and refusals."""

from collections.abc import Sequence

SHOWN = 5
"""How many names or bad rows of one kind a message spells out."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1200, "late forecast")
    '1,200 late forecasts'
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(text: str | None) -> str:
    text = text or ""
    return repr(text if len(text) <= 80 else f"{text[:52]}...{text[-25:]}")


def listed(names: Sequence[str], most: int = SHOWN) -> str:
    """
    >>> listed("abc", most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(map(quoted, names[:most])) or "nothing"
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
