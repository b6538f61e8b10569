"""Other platforms' exports, recognised by their headers or folders. A reader is imported only when it is needed."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, having
from truthcast.io.sheet import Sheet

SIGNATURES = {
    "metaculus.export": {"Question ID", "Start Time", "Probability Yes"},
    "metaculus.analysts": {"question_id", "forecast_timestamp", "probability_yes", "type", "resolution"},
    "fatebook": {"Question title", "Forecast created by", "Forecast (scale = 0-1)"},
    "good_judgment": {"ifp_id", "user_id", "fcast_type", "answer_option", "value", "timestamp"},
    "forecastbench": {"id", "source", "forecast", "resolution_date"},
    "hub.reading": {"output_type", "output_type_id", "value"},
}
"""The module that reads each platform, and the headers that mark its forecasts."""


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
