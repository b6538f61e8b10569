"""Remember between runs which loops numba has cached on disk, and how much work the others have done without it.

Asking numba would mean importing it, which takes longer than many jobs do.
"""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
COMPILED = "compiled"


@cache
def source_digest() -> str:
    """Of every file with compiled code. numba alone notices only edits to the file of the loop itself."""
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    compiled = (text for text in sources if b"kernel" in text or b"Loop(" in text or b"numba" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]


def recall(variant: str) -> int | None:
    """The steps that earlier runs have interpreted, or None if one of them compiled this variant."""
    try:
        text = _path(variant).read_text()
        return None if text == COMPILED else int(text)
    except (OSError, ValueError):
        return 0


def remember(variant: str, steps: int | None) -> None:
    with suppress(OSError):  # forgetting costs only time
        _path(variant).parent.mkdir(parents=True, exist_ok=True)
        _path(variant).write_text(COMPILED if steps is None else str(steps))


def _path(variant: str) -> Path:
    """Beside numba's own cache, so that clearing that clears this."""
    usual = PACKAGE / "__pycache__" if os.access(PACKAGE, os.W_OK) else Path("~/.cache/numba").expanduser()
    name = hashlib.sha256(f"{PACKAGE} {sys.version} {source_digest()} {variant}".encode()).hexdigest()[:24]
    return Path(os.environ.get("NUMBA_CACHE_DIR") or usual) / f"truthcast-{name}.txt"
