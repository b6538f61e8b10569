"""Other platforms' exports, recognised by their headers or folders. A reader is imported only when it is needed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from truthcast.io.layout import Layout
from truthcast.io.sheet import Sheet
from truthcast.questions.panel import Panel

if TYPE_CHECKING:
    from truthcast.questions.kinds import Kind

SIGNATURES = {
    "metaculus": {"Question ID", "Start Time", "Probability Yes"},
    "fatebook": {"Question title", "Forecast created by", "Forecast (scale = 0-1)"},
    "good_judgment": {"ifp_id", "user_id", "fcast_type", "answer_option", "value", "timestamp"},
    "forecastbench": {"id", "source", "forecast", "resolution_date"},
}
"""The module that reads each platform, and the headers that mark its forecasts."""


class Export(NamedTuple):
    """An export as the two standard tables, and what they cannot say."""

    forecasts: Sheet
    outcomes: Sheet
    notes: list[str]
    options: Mapping[str, Sequence[str]] = {}
    kinds: "Mapping[str, Kind]" = {}
    """By question. Any other question's kind is plain from its rows."""
    rivals: Collection[str] = ()
    """Ensembles among the forecasters, which are shown and not ranked."""
    reading: str = ""
    """What the input was taken for, such as "a Metaculus export"."""
    finish: Callable[[Panel], Panel] | None = None
    """A last change to the panel that is built from the tables."""


def read_export(sheets: Sequence[Sheet], layout: Layout) -> Export | None:
    for platform, signature in SIGNATURES.items():
        if forecasts := having(sheets, signature):
            export: Export = import_module(f"{__name__}.{platform}").read(forecasts, sheets, layout)
            return export
    return None


def read_folder(path: Path, layout: Layout, outcomes: Sequence[Sheet] = ()) -> Export | None:
    return None


def having(sheets: Sequence[Sheet], headers: set[str]) -> list[Sheet]:
    """A file that was given twice, alone and in its folder, counts once."""
    return list({sheet.name: sheet for sheet in sheets if headers.issubset(sheet.headers)}.values())
