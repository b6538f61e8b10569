"""Receipts as forecasters keep them, and whether a ledger honours them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from truthcast.errors import InputError
from truthcast.ledger.entries import Entry, LedgerError

Receipt = str | PathLike[str] | Mapping[str, Any]
"""A hash, a file of the server's answers, or one such answer."""

_SPACE = re.compile(r"\s*")


def check_receipts(hashes: Sequence[str], receipts: Sequence[Receipt]) -> int:
    """Raise `LedgerError` unless every receipt's entry is among a ledger's hashes. Returns how many there were."""
    known = set(hashes) if receipts else set()
    count = 0
    for receipt in receipts:
        if isinstance(receipt, str) and re.fullmatch("[0-9a-fA-F]{64}", receipt):
            if receipt.lower() not in known:
                raise LedgerError(f"No entry has the hash {receipt}: the ledger is older, cut short or rewritten.")
            count += 1
        else:
            for held in _entries_in(receipt):
                _check_one(hashes, held)
                count += 1
    return count


def _check_one(hashes: Sequence[str], held: Entry) -> None:
    if held.n >= len(hashes):
        raise LedgerError(
            f"A receipt is for entry {held.n}, but the ledger ends at entry {len(hashes) - 1}. If it was "
            "downloaded after the receipt was issued, its tail has been cut off."
        )
    if hashes[held.n] != held.hash:
        raise LedgerError(
            f"Entry {held.n} is not the one on its receipt: the ledger has been rewritten, or is another tournament's."
        )


def _entries_in(receipt: Receipt) -> list[Entry]:
    name = "The receipt" if isinstance(receipt, Mapping) else str(receipt)
    try:
        documents = [receipt] if isinstance(receipt, Mapping) else _documents(Path(receipt).read_text("utf-8-sig"))
        held = [Entry.checked(found) for document in documents for found in _unwrapped(document)]
        if not held or any(type(entry.n) is not int or entry.n < 0 for entry in held):
            raise ValueError("it holds no receipt")
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{name} cannot be used: {error}. Give the server's answer unchanged, or a hash.") from error
    return held


def _documents(text: str) -> Iterator[Any]:
    """JSON documents one after another, as `curl >> receipts.json` leaves them."""
    decoder, place = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, place)) and space.end() < len(text):
        document, place = decoder.raw_decode(text, space.end())
        yield document


def _unwrapped(document: Any) -> list[Any]:
    if isinstance(document, list):
        return [found for item in document for found in _unwrapped(item)]
    if isinstance(document, Mapping) and "hash" not in document:
        return _unwrapped(document.get("receipts") or document.get("receipt"))
    return [document]
