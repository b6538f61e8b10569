"""The files of a published result, and where they may be written."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from truthcast.errors import InputError
from truthcast.io.platforms.hub.submission import submission_files
from truthcast.report.findings import Findings

FORMAT, VERSION = "truthcast-results", 1
PAGE, SUMMARY = "report.html", "summary.json"
TABLES = ("leaderboard", "questions", "consensus", "comparison", "calibration", "weights")


def tables(findings: Findings) -> dict[str, pl.DataFrame]:
    """Always the same six, so that none is left over from an earlier run. A stream has no rows for two."""
    replayable = findings.result.panel is not None
    frames = (
        findings.result.leaderboard,
        findings.questions,
        findings.options,
        findings.comparison if replayable else pl.DataFrame(schema=["against"]),
        pl.DataFrame(findings.calibration._asdict()),
        _weights(findings) if replayable else pl.DataFrame(schema=["resolved", "forecaster", "weight"]),
    )
    return dict(zip(TABLES, frames, strict=True))


def _weights(findings: Findings) -> pl.DataFrame:
    resolved, shares, board = findings.history
    names = board["forecaster"].gather(np.tile(np.arange(len(board)), len(resolved)))
    return pl.DataFrame({"resolved": np.repeat(resolved, len(board)), "forecaster": names, "weight": shares.ravel()})


def check_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder in which writing would replace an input, or anything but an earlier run's results."""
    targets = [folder / name for name in (PAGE, SUMMARY, *(f"{table}.csv" for table in TABLES))]
    try:
        targets += submission_files(folder)
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder to write the results in.")
        sources = [source for source in inputs if source.exists()]
        for place in filter(Path.exists, [folder, *targets]):
            if any(map(place.samefile, sources)):
                raise InputError(f"{place} is an input, so the results cannot go there. Choose another folder.")
        for target in filter(Path.exists, targets):
            if not (target.is_file() and _holds_results(folder)):
                raise InputError(
                    f"The results would replace {target}, which is not from an earlier run. "
                    "Move it, or choose another folder."
                )
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another folder.") from error


def _holds_results(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() and f'"{FORMAT}"'.encode() in (folder / SUMMARY).read_bytes()
