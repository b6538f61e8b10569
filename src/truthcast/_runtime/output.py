"""Write results so that a reader never meets half a file, or a number that JSON does not have."""

import json
import math
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from truthcast.errors import InputError


def to_json(document: Any) -> str:
    """One JSON document, with null in place of NaN and infinities."""
    return json.dumps(_finite(document), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return value


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write every file in full beside its target, and only then move them into place."""
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}") for path in files}
    with _removing(drafts):
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("xb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
        for path, draft_path in drafts.items():
            draft_path.replace(path)


@contextmanager
def _removing(drafts: Mapping[Path, Path]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        targets = ", ".join(map(str, drafts))
        raise InputError(f"Cannot write {targets}: {error.strerror}. Choose another place.") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
