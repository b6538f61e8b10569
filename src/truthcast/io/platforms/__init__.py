"""Other platforms' exports, recognised by their headers or folders. A reader is imported only when it is needed."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from truthcast.errors import InputError
from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, having

SIGNATURES = (
    ("metaculus.reading", {"question_id", "forecast_timestamp", "probability_yes", "type", "resolution"}, ""),
    ("metaculus.reading", {"Question ID", "Start Time", "Probability Yes"}, "question_data.csv"),
    ("fatebook", {"Question title", "Forecast created by", "Forecast (scale = 0-1)"}, ""),
    ("good_judgment", {"ifp_id", "user_id", "fcast_type", "answer_option", "value", "timestamp"}, "ifps.csv"),
    ("forecastbench", {"id", "source", "forecast", "resolution_date"}, "its resolution set"),
    ("hub.reading", {"output_type", "output_type_id", "value"}, ""),
)
"""The module that reads each platform, the headers that mark its forecasts, and any file of questions that it needs."""
COMPANIONS = {
    "question_data.csv": {"Question ID", "Question Type", "Resolution"},
    "ifps.csv": {"ifp_id", "q_status", "date_closed", "outcome"},
    "its resolution set": {"id", "source", "resolution_date", "resolved_to", "resolved"},
}


def read_export(sheets: Sequence[Sheet], layout: Layout) -> Export | None:
    for platform, signature, companion in SIGNATURES:
        forecasts = having(sheets, signature)
        described = having(sheets, COMPANIONS[companion]) if companion else forecasts
        if forecasts and described:
            export: Export = import_module(f"{__name__}.{platform}").read(forecasts, described, sheets, layout)
            return export
        # Alone and in another spelling, headers such as ID, Source and Forecast are as likely to be someone's own.
        if any(signature.issubset(sheet.headers) for sheet in forecasts):
            raise InputError(
                f"{forecasts[0].name} is part of an export, and needs {companion} with the columns "
                f"{', '.join(sorted(COMPANIONS[companion]))}. Give that as the outcomes, or give the folder with both."
            )
    return None


def read_folder(path: Path, layout: Layout, outcomes: Sequence[Sheet] = ()) -> Export | None:
    """A hub, given as its own folder or as its `model-output`. `outcomes` replace its target data."""
    if path.resolve().name == "model-output":
        path = path.parent if path.name == "model-output" else path.resolve().parent
    if not ((path / "model-output").is_dir() or (path / "hub-config" / "tasks.json").is_file()):
        return None
    from truthcast.io.platforms.hub.reading import read_hub

    return read_hub(path, layout, outcomes)
