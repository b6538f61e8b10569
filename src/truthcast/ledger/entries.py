"""Entries, their hashes, and the seals that hide a forecast until its question closes."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from truthcast.errors import InputError
from truthcast.questions.times import microseconds

Fields = dict[str, Any]

NO_HASH = "0" * 64
"""What the first entry gives as `previous`."""

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False).encode
_EPOCH = datetime(1970, 1, 1)


class LedgerError(InputError):
    """A ledger is not what an honest server wrote."""


class Entry(NamedTuple):
    n: int
    time: int
    kind: str
    body: Fields
    previous: str
    hash: str
    line: str
    """The entry as everyone may see it: what was hashed, and the hash."""
    revealed: Fields | None = None
    """A forecast with its reason and its salt, where they are known."""

    @classmethod
    def make(cls, n: int, time: int, kind: str, body: Fields, previous: str, revealed: Fields | None = None) -> "Entry":
        text = canonical({**body, "n": n, "time": timestamp(time), "kind": kind, "previous": previous})
        digest = sha256(text)
        return cls(n, time, kind, body, previous, digest, f'{text[:-1]},"hash":"{digest}"}}', revealed)

    @classmethod
    def checked(cls, document: Any) -> "Entry":
        """The entry that a parsed line or a receipt holds, if its hash and its seal are right."""
        try:
            body = dict(document)
            claimed, revealed, time = body.pop("hash"), body.pop("revealed", None), body.pop("time")
            n, kind, previous = body.pop("n"), body.pop("kind"), body.pop("previous")
            entry = cls.make(n, microseconds(time), kind, body, previous, revealed)
            unsealed = revealed is None or seal(revealed) == body.get("seal")
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise LedgerError(f"it is not an entry ({error})") from error
        if entry.hash != claimed or f'"{time}"' not in entry.line:
            raise LedgerError("its content does not match its hash, so it has been edited")
        if not unsealed:
            raise LedgerError("the revealed forecast does not match its seal, so it has been edited")
        return entry

    @classmethod
    def trusted(cls, document: Fields, line: str) -> "Entry":
        """For a line that has been checked before. Uses up `document`."""
        pop = document.pop
        return cls(
            pop("n"), microseconds(pop("time")), pop("kind"), document, pop("previous"), pop("hash"), line,
            pop("revealed", None),
        )  # fmt: skip


def with_revealed(line: str, revealed: str) -> str:
    return f'{line[:-1]},"revealed":{revealed}}}'


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def seal(revealed: Fields) -> str:
    return sha256(canonical(revealed))


def timestamp(time: int) -> str:
    """
    >>> timestamp(1_500_000)
    '1970-01-01T00:00:01.500000Z'
    """
    return (_EPOCH + timedelta(0, 0, time)).isoformat(timespec="microseconds") + "Z"


def spoken(time: int) -> str:
    """As a message gives a time.

    >>> spoken(1_500_000)
    '1970-01-01T00:00:01Z'
    """
    return f"{timestamp(time)[:19]}Z"


def plain_number(value: float) -> float:
    """Write 1.0 as 1, as JavaScript does, so that a receipt keeps its hash through any JSON library."""
    return int(value) if value == int(value) and abs(value) < 2**53 else float(value)
