"""The files of a published result, and where they may be written."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from truthcast.errors import InputError
from truthcast.io.platforms.hub.submission import submission_files
from truthcast.report.findings import Findings

FORMAT, VERSION = "truthcast-results", 2
PAGE, SUMMARY = "report.html", "summary.json"
ALWAYS = ("leaderboard", "questions", "consensus", "comparison", "calibration", "weights")
"""The tables that every run writes, and all that version 1 had."""
WHERE_THEY_APPLY = ("journal", "prize", "by", "numbers", "coverage")


class ResultTables(Mapping[str, pl.DataFrame]):
    """Each table is built when it is first read."""

    def __init__(self, findings: Findings) -> None:
        makers: dict[str, Callable[[], pl.DataFrame | None]] = {
            "leaderboard": lambda: findings.result.leaderboard,
            "questions": lambda: findings.questions,
            "consensus": lambda: findings.options,
            "comparison": lambda: findings.comparison,
            "calibration": lambda: pl.DataFrame(findings.calibration._asdict()),
            "weights": lambda: _weights(findings),
        }
        if findings.is_replayable and findings.journal.forecasters:
            makers["journal"] = lambda: findings.journal.table
        if findings.prize is not None:
            makers["prize"] = lambda: findings.payouts
        if findings.result.presentation.by:
            makers["by"] = lambda: findings.split
        if findings.has_scored_numbers:
            makers |= {"numbers": lambda: findings.numbers, "coverage": lambda: findings.coverage}
        self._makers = makers

    def __getitem__(self, name: str) -> pl.DataFrame:
        table = self._makers[name]()
        assert table is not None
        return table

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def _weights(findings: Findings) -> pl.DataFrame:
    if findings.result.panel is None or findings.board.is_empty():
        return pl.DataFrame(schema=["resolved", "forecaster", "weight"])
    resolved, shares, board = findings.history
    names = board["forecaster"].gather(np.tile(np.arange(len(board)), len(resolved)))
    return pl.DataFrame({"resolved": np.repeat(resolved, len(board)), "forecaster": names, "weight": shares.ravel()})


def check_folder(folder: Path, inputs: Iterable[Path] = (), tables: Iterable[str] = ALWAYS) -> set[Path]:
    """Refuse a folder in which writing would replace an input, or anything but an earlier run's results.

    Returns the files of that earlier run.
    """
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder to write the results in.")
        earlier = _earlier_files(folder)
        targets = sorted({*_paths(folder, tables), *earlier})
        sources = [source for source in inputs if source.exists()]
        for place in filter(Path.exists, [folder, *targets]):
            if any(map(place.samefile, sources)):
                raise InputError(f"{place} is an input, so the results cannot go there. Choose another folder.")
        for target in targets:
            if target.exists() and target not in earlier:
                raise InputError(
                    f"The results would replace {target}, which is not from an earlier run. "
                    "Move it, or choose another folder."
                )
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another folder.") from error
    return earlier


def _paths(folder: Path, tables: Iterable[str]) -> list[Path]:
    names = (PAGE, SUMMARY, *(f"{table}.csv" for table in tables))
    return [*(folder / name for name in names), *submission_files(folder)]


def _earlier_files(folder: Path) -> set[Path]:
    """Going by the summary, so that a user's own journal.csv beside results that had none is not taken for ours."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, ValueError):
        return set()
    if not isinstance(summary, dict) or summary.get("format") != FORMAT:
        return set()
    listed = summary.get("tables") or ()
    return set(filter(Path.is_file, _paths(folder, [*ALWAYS, *(name for name in WHERE_THEY_APPLY if name in listed)])))
