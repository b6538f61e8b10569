"""Names, titles and descriptions as a ledger stores them."""

import re
import unicodedata
from collections.abc import Sequence

from truthcast.errors import InputError
from truthcast.ledger import limits

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INVISIBLE = re.compile("[\\s\xad\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff]")


def paragraphs(what: str, text: object, longest: int) -> str:
    """Text of any number of lines, perhaps none."""
    if not isinstance(text, str):
        raise InputError(f"The {what} is {text!r}. Give text.")
    tidy = unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
    if len(tidy) > longest:
        raise InputError(f"The {what} has {len(tidy):,} characters. The limit is {longest:,}.")
    if found := _UNPRINTABLE.search(tidy):
        raise InputError(f"The {what} holds the control character {found[0]!a}. Remove it.")
    return tidy


def one_line(what: str, text: object, longest: int) -> str:
    """
    >>> one_line("name", "  Ann   Lee ", 20)
    'Ann Lee'
    """
    line = " ".join(paragraphs(what, text, longest).split())
    if not folded(line):
        raise InputError(f"The {what} is empty. Give one.")
    return line


def folded(name: str) -> str:
    """Without case, spacing or invisible characters: names that fold alike would be taken for one another."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", name).casefold())


def stated_reason(text: object) -> str:
    """The organiser's reason for a change, which may be empty."""
    return paragraphs("reason", text, limits.TITLE)


def distinct_names(what: str, texts: Sequence[str], most: int) -> list[str]:
    """From 2 to `most` names, no two of which would be taken for one another."""
    names = [one_line(what, text, limits.NAME) for text in texts]
    if not 2 <= len(names) <= most or len(set(map(folded, names))) < len(names):
        raise InputError(f"Give from 2 to {most} different {what}s.")
    return names
