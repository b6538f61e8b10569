"""Recompute both papers, and save the figures, the numbers behind them and the verdict on each claim."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from truthcast._runtime.output import to_json, write_files
from truthcast.errors import InputError, check_range, choose
from truthcast.report.style import rendered
from truthcast.studies.reproduce.chan import reproduce_chan
from truthcast.studies.reproduce.freeman import reproduce_freeman
from truthcast.studies.reproduce.freeman_curves import StudySize
from truthcast.studies.reproduce.part import Part

FORMAT = 2
SUMMARY = "claims.json"


@dataclass(frozen=True)
class Reproduction:
    """The figures, tables and claims of each paper."""

    parts: dict[str, Part]
    """Keyed by paper."""
    size: StudySize

    def to_dict(self) -> dict[str, Any]:
        parts = self.parts.items()
        return {
            "format": FORMAT,
            "settings": self.size._asdict(),
            "claims": [
                {"paper": paper, **claim._asdict(), "verdict": claim.verdict}
                for paper, part in parts
                for claim in part.claims
            ],
            "figures": [f"{name}.png" for _, part in parts for name in part.figures],
            "tables": [f"{name}.csv" for _, part in parts for name in part.tables],
        }

    def save(self, folder: str | Path) -> None:
        files = {SUMMARY: to_json(self.to_dict()).encode()}
        for part in self.parts.values():
            files |= {f"{name}.png": rendered(figure) for name, figure in part.figures.items()}
            for name, rows in part.tables.items():
                files[f"{name}.csv"] = pl.DataFrame(rows, infer_schema_length=None).write_csv().encode()
        write_files({Path(folder, name): content for name, content in files.items()})


def reproduce(
    out: str | Path | None = None,
    *,
    paper: str = "both",
    forecasters: int = 50,
    questions: int = 2500,
    repeats: int = 30,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Reproduction:
    """Redraw the figures of Freeman et al. and of Chan with the code that ships, and check their claims.

    Args:
        out: A folder for the figures, tables and claims. Without one, nothing is written.
        paper: "freeman", "chan" or "both".
        forecasters: The size of the simulations for Freeman et al., with `questions` and `repeats`.
        seed: Chooses those contests.
        workers: As for `simulate`, and so are `scheduler` and `progress`.
    """
    wanted = choose("paper", paper, {"both": ("freeman", "chan"), "freeman": ("freeman",), "chan": ("chan",)})
    check_range("number of forecasters", forecasters, 2, 200, whole=True)
    check_range("number of questions", questions, 2, 25_000, whole=True)
    check_range("number of repeats", repeats, 2, 10_000, whole=True)
    check_range("seed", seed, 0, 2**63, whole=True)
    if out is not None and Path(out).exists() and not Path(out).is_dir():
        raise InputError(f"{out} is a file. Give a folder for the figures.")
    size = StudySize(int(forecasters), int(questions), int(repeats), int(seed))
    parts = {
        name: reproduce_chan() if name == "chan" else reproduce_freeman(size, workers, scheduler, progress)
        for name in wanted
    }
    reproduction = Reproduction(parts, size)
    if out is not None:
        reproduction.save(out)
    return reproduction
