"""Other platforms' exports, recognised by their headers or folders. A reader is imported only when it is needed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from truthcast.io.layout import Layout
from truthcast.io.sheet import Sheet
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import Panel

SIGNATURES = {
    "metaculus.export": {"Question ID", "Start Time", "Probability Yes"},
    "metaculus.analysts": {"question_id", "forecast_timestamp", "probability_yes", "type", "resolution"},
    "fatebook": {"Question title", "Forecast created by", "Forecast (scale = 0-1)"},
    "good_judgment": {"ifp_id", "user_id", "fcast_type", "answer_option", "value", "timestamp"},
    "forecastbench": {"id", "source", "forecast", "resolution_date"},
    "hub.reading": {"output_type", "output_type_id", "value"},
}
"""The module that reads each platform, and the headers that mark its forecasts."""


class Export(NamedTuple):
    """An export as the two standard tables, and what they cannot say."""

    forecasts: Sheet
    outcomes: Sheet
    notes: list[str]
    kinds: Mapping[str, Kind] = {}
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
    """A hub, given as its own folder or as its `model-output`. `outcomes` replace its target data."""
    if path.resolve().name == "model-output":
        path = path.parent if path.name == "model-output" else path.resolve().parent
    if not ((path / "model-output").is_dir() or (path / "hub-config" / "tasks.json").is_file()):
        return None
    from truthcast.io.platforms.hub.reading import read_hub

    return read_hub(path, layout, outcomes)


def having(sheets: Sequence[Sheet], headers: set[str]) -> list[Sheet]:
    """A file that was given twice, alone and in its folder, counts once."""
    return list({sheet.name: sheet for sheet in sheets if headers.issubset(sheet.headers)}.values())
