"""A file's bytes, on disk or already in memory."""

import io
from pathlib import Path
from typing import BinaryIO, TypeAlias

from truthcast.errors import InputError
from truthcast.io.limits import Limit

Content: TypeAlias = Path | bytes


def open_bytes(content: Content) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def size(content: Content) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content)


def load(name: str, content: Content, limit: Limit) -> bytes:
    limit.check(size(content), name)
    return content.read_bytes() if isinstance(content, Path) else content


def decode(name: str, data: bytes) -> str:
    import charset_normalizer

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
    matches = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=1.0)
    # Valid UTF-8 is no accident, though a short text's mojibake may score better.
    match = min(matches, key=lambda match: ("\0" in str(match), match.encoding != "utf_8"), default=None)
    # One stray NUL lets any text pass for UTF-16, in which it has no line ends.
    if match is None or "\0" in str(match) or (b"\0" in data and data.count(b"\n") > 1 and "\n" not in str(match)):
        raise InputError(f"{name} holds NUL bytes, or is not UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return str(match).removeprefix("\ufeff")
