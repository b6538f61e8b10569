"""Chan's "Scoring Rules for Performative Binary Prediction": Figures 1 to 4, and the claims of section 4.2."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from truthcast.report.style import FAINT, PALETTE, chart_style
from truthcast.studies.reproduce.chan_claims import claims
from truthcast.studies.reproduce.chan_curves import BELIEFS, Plate, ReportCurve, plates
from truthcast.studies.reproduce.part import Part

JUMP = 0.2
"""Between neighbouring beliefs, a step this large is a jump, and no line is drawn across it."""
DOTS = slice(4, None, 8)


def reproduce_chan() -> Part:
    drawn = {f"chan-figure-{number}": plate for number, plate in enumerate(plates(), 1)}
    return Part(
        "Chan, Scoring Rules for Performative Binary Prediction",
        {stem: _figure(plate) for stem, plate in drawn.items()},
        {stem: [row for curve in plate.curves for row in curve.rows()] for stem, plate in drawn.items()},
        claims([curve for plate in drawn.values() for curve in plate.curves]),
    )


def _figure(plate: Plate) -> Figure:
    with chart_style():
        figure = Figure(figsize=(1.4 + 3.2 * len(plate.panels), 4.1))
        panels = figure.subplots(1, len(plate.panels), sharey=True)
        for axes, (title, curves) in zip(panels, plate.panels.items(), strict=True):
            colours = colormaps["viridis"](np.linspace(0.85, 0, len(curves))) if plate.ordered else PALETTE
            axes.plot([0, 1], [0, 1], color=FAINT, linestyle="--", linewidth=1, label="Truth")
            for (label, curve), colour in zip(curves.items(), colours, strict=False):
                _draw(axes, curve, label, colour)
            axes.set(title=title, xlabel="True probability p", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        panels[0].set_ylabel("Best report")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
        figure.suptitle(plate.title, x=0.01, horizontalalignment="left")
        figure.supxlabel("Lines are exact. Dots are the best of the paper's 500 reports.", fontsize=9)
    return figure


def _draw(axes: Axes, curve: ReportCurve, label: str, colour: Any) -> None:
    reports = curve.exact.report
    jumps = np.flatnonzero(np.abs(np.diff(reports)) > JUMP) + 1
    line = (np.insert(values, jumps, np.nan) for values in (BELIEFS, reports))
    axes.plot(*line, color=colour, linewidth=1.3, label=label)
    axes.plot(BELIEFS[DOTS], curve.by_grid[DOTS], "o", color=colour, markersize=2.6)
    for index in np.flatnonzero(curve.exact.tied).tolist():
        for low, high in curve.exact.ties(index):
            axes.plot([BELIEFS[index]] * 2, [low, high], color=colour, linewidth=1.3)
