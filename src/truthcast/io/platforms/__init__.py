"""Other platforms' exports, recognised by their headers. A reader is imported only when it is needed."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import NamedTuple

from truthcast.io.layout import Layout
from truthcast.io.sheet import Sheet

SIGNATURES = {
    "metaculus": {"Question ID", "Start Time", "Probability Yes"},
    "fatebook": {"Question title", "Forecast created by", "Forecast (scale = 0-1)"},
    "good_judgment": {"ifp_id", "user_id", "fcast_type", "answer_option", "value", "timestamp"},
    "forecastbench": {"id", "source", "forecast", "resolution_date"},
}
"""Headers that mark each platform's forecasts."""


class Export(NamedTuple):
    """An export as the two standard tables."""

    forecasts: Sheet
    outcomes: Sheet
    notes: list[str]
    options: Mapping[str, Sequence[str]] = {}


def read_export(sheets: Sequence[Sheet], layout: Layout) -> Export | None:
    for platform, signature in SIGNATURES.items():
        if forecasts := having(sheets, signature):
            export: Export = import_module(f"{__name__}.{platform}").read(forecasts, sheets, layout)
            return export
    return None


def having(sheets: Sequence[Sheet], headers: set[str]) -> list[Sheet]:
    """A file that was given twice, alone and in its folder, counts once."""
    return list({sheet.name: sheet for sheet in sheets if headers.issubset(sheet.headers)}.values())
