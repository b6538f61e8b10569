"""The look that every chart shares.

Build a chart inside `with chart_style():`, on a `matplotlib.figure.Figure`, and save it with `rendered`.
Give users' text `parse_math=False`, or a name with two dollar signs is read as a formula.
"""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

INK, MUTED, FAINT, GRID = "#1b2430", "#5b6675", "#aab3bf", "#e4e8ed"
BLUE, ORANGE, GREEN, PURPLE, GOLD, SKY = PALETTE = ("#1d5fb4", "#d55e00", "#00896c", "#a8509b", "#c79100", "#4fa8dc")
"""In order of use. Blue is for the consensus, or whatever the chart is about."""

PAGE_COLOURS = {
    "#ffffff": "paper", INK: "ink", MUTED: "muted", FAINT: "faint", GRID: "rule",
    BLUE: "accent", ORANGE: "orange", GREEN: "green", PURPLE: "purple", GOLD: "gold", SKY: "sky",
}  # fmt: skip
"""The variable of theme.css that stands for each colour inside a page, where the reader may have dark mode."""

_SETTINGS: dict[str, Any] = {
    "figure.figsize": (6.4, 3.8),
    "figure.constrained_layout.use": True,
    "figure.titleweight": "bold",
    "font.size": 10,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "svg.hashsalt": "truthcast",
}
_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def chart_style() -> Iterator[None]:
    """Matplotlib's settings are global, so threads take turns here, and the caller's come back afterwards."""
    with _ONE_AT_A_TIME:
        fonts = {"font.family": matplotlib.rcParams["font.family"]}  # the caller may have chosen one for their script
        with matplotlib.style.context(_SETTINGS | fonts, after_reset=True):
            yield


def rendered(figure: Figure, format: Literal["png", "svg", "pdf"] = "png") -> bytes:
    """The figure as a file's bytes, the same on every run."""
    buffer = io.BytesIO()
    with chart_style(), warnings.catch_warnings():
        if format == "svg":  # the viewer's fonts draw the text, so ours need not have every letter
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(buffer, format=format, metadata=_UNDATED[format])
    return buffer.getvalue()
