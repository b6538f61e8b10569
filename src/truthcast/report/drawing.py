"""The charts of the report and the leaderboard, from plain arrays. Each is legible at the width of a phone."""

import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from truthcast.report.calibration import Calibration
from truthcast.report.style import BLUE, FAINT, MUTED, PALETTE, chart_style, rendered
from truthcast.report.wording import shortened

WIDTH, HEIGHT = 4.5, 3.7
LABEL_WIDTH = 56
"""Letters across a whole chart. A longer name goes on to further lines."""
LONGEST_LABEL = 120
MOST_POINTS = 400
DIGITS = 12
"""Without rounding, a flat line's floating-point noise would be magnified to fill the chart."""
LEAST_SPAN = 0.02
"""Of the largest weight. A narrower axis would make nearly equal weights look far apart, with ticks that read alike."""
_CLEAR = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
"""Keeps grid lines from running through a name."""
REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": (0, (4, 3))}


class Chart(Figure):
    """A figure that shows itself in a notebook, which a plain one does only after pyplot is set up."""

    def _repr_svg_(self) -> str:
        return rendered(self, "svg").decode()


def weight_lines(resolved: ArrayLike, shares: ArrayLike, names: Sequence[object], equal: float | None = None) -> Figure:
    """Weights over time, from `shares[moment, forecaster]`. Columns beyond `names` are drawn in grey.

    `resolved` counts the questions resolved by each moment, and `equal` marks an equal share.
    """
    resolved, shares = np.asarray(resolved), np.asarray(shares, float).round(DIGITS)
    with chart_style():
        figure, axes = _by_question("Weight")
        if equal is not None:
            axes.axhline(round(equal, DIGITS), **REFERENCE)
        _named_lines(figure, axes, resolved, shares, names)
        _span_at_least(axes, LEAST_SPAN * shares.max(initial=0))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.6g}%")
    return figure


def score_lines(resolved: ArrayLike, scores: ArrayLike, names: Sequence[object]) -> Figure:
    """Scores over time, from `scores[moment, forecaster]`, laid out as for `weight_lines`."""
    scores = np.asarray(scores, float).round(DIGITS)
    with chart_style():
        figure, axes = _by_question("Score")
        axes.axhline(0, **REFERENCE)
        _named_lines(figure, axes, resolved, scores, names)
    return figure


def advantage_lines(savings: ArrayLike, names: Sequence[object], baseline: str = "Plain mean") -> Figure:
    """Running totals of `savings[contender, question]`: the baseline's loss less the contender's, or NaN."""
    totals = np.pad(np.nancumsum(np.asarray(savings, float), axis=1).round(DIGITS), ((0, 0), (1, 0)))
    resolved = np.unique(np.linspace(0, totals.shape[1] - 1, MOST_POINTS).round().astype(int))
    with chart_style():
        figure, axes = _by_question("Total loss saved")
        lines = _lines(axes, resolved, totals[:, resolved])
        lines[0].set_linewidth(2.4)
        add_legend(figure, [*lines, axes.axhline(0, **REFERENCE)], [*names, baseline])
    return figure


def skill_intervals(names: Sequence[object], skill: ArrayLike, low: ArrayLike, high: ArrayLike) -> Figure:
    """Each forecaster's skill as a dot and its interval as a line, from the top down. NaN is not drawn."""
    labels = [_wrapped(name) for name in names]
    rows = np.cumsum([1 + 0.45 * label.count("\n") for label in labels]) - 1
    last = rows.max(initial=0)
    with chart_style():
        figure = Chart(figsize=(WIDTH, 0.7 + 0.36 * max(last + 1, 2)))
        axes = figure.subplots()
        axes.axvline(0, **REFERENCE)
        axes.hlines(rows, low, high, color=BLUE, alpha=0.35, linewidth=4, capstyle="round")
        axes.plot(skill, rows, "o", color=BLUE, markersize=5.5)
        for row, label in zip(rows, labels, strict=True):  # above its bar, where there is room for all of it
            axes.text(0, row - 0.18, label, transform=axes.get_yaxis_transform(), size=9, parse_math=False, bbox=_CLEAR)
        axes.tick_params(axis="y", length=0, labelleft=False)
        axes.set(yticks=rows, ylim=(last + 0.4, -0.7), xlabel="Skill (higher is better)")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.spines["left"].set_visible(False)
    return figure


def reliability(probabilities: ArrayLike, happened: ArrayLike, label: object = "Consensus") -> Figure:
    """How often things happened against the probability given, in bands, above a count for each band."""
    bands = Calibration.of(probabilities, happened)
    with chart_style():
        figure = Chart(figsize=(WIDTH, HEIGHT))
        axes, counts = figure.subplots(2, sharex=True, height_ratios=(6, 1))
        axes.plot([0, 1], [0, 1], **REFERENCE)
        axes.vlines(bands.forecast, bands.low, bands.high, color=BLUE, alpha=0.35, linewidth=4, capstyle="round")
        axes.plot(bands.forecast, bands.happened, "o", color=BLUE, markersize=5.5)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.04, 1.04), ylabel="How often it happened")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(axis="x", length=0)
        _count_bars(counts, bands)
        counts.set_xlabel(f"{_wrapped(label, LABEL_WIDTH // 2)}: probability given", parse_math=False)
    return figure


def _span_at_least(axes: Axes, span: float) -> None:
    bottom, top = axes.get_ylim()
    if top - bottom < span:
        axes.set_ylim((bottom + top - span) / 2, (bottom + top + span) / 2)


def _count_bars(axes: Axes, bands: Calibration) -> None:
    bars = axes.bar((bands.start + bands.end) / 2, bands.cases, 0.92 * (bands.end - bands.start), color=FAINT)
    axes.bar_label(bars, [_compact(count) for count in bands.cases], fontsize=8, color=MUTED, padding=1)
    axes.set(yticks=[], ylim=(0, 1.8 * bands.cases.max(initial=1)), ylabel="Cases")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(False)
    axes.spines["left"].set_visible(False)


def _compact(count: int) -> str:
    return f"{count:,}" if count < 10_000 else f"{count / 1000:,.0f}k"


def _by_question(label: str) -> tuple[Figure, Axes]:
    figure = Chart(figsize=(WIDTH, HEIGHT))
    axes = figure.subplots()
    axes.set(xlabel="Questions resolved", ylabel=label, xmargin=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(False, axis="x")
    return figure, axes


def _named_lines(figure: Figure, axes: Axes, across: ArrayLike, columns: np.ndarray, names: Sequence[object]) -> None:
    if columns.shape[1] > len(names):
        axes.plot(across, columns[:, len(names) :], color=FAINT, linewidth=0.7, alpha=0.7)
    add_legend(figure, _lines(axes, across, columns.T[: len(names)]), names)


def _lines(axes: Axes, across: ArrayLike, rows: Sequence[ArrayLike] | np.ndarray) -> list[Line2D]:
    """Earlier rows lie on top. Once the colours run out they come round again, dashed."""
    return [
        axes.plot(across, row, linestyle="-" if index < len(PALETTE) else "--", zorder=3 + len(rows) - index)[0]
        for index, row in enumerate(rows)
    ]


def add_legend(figure: Figure, lines: Sequence[Line2D], names: Sequence[object]) -> None:
    """In two columns if every name fits one on a line."""
    columns = 1 if any("\n" in _wrapped(name, LABEL_WIDTH // 2 - 4) for name in names) else 2
    labels = [_wrapped(name) for name in names]
    legend = figure.legend(lines, ["-"] * len(lines), loc="outside lower center", ncols=columns, handlelength=1.4)
    if columns == 1:
        figure.set_figheight(HEIGHT + sum(0.1 + 0.15 * label.count("\n") for label in labels))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def _wrapped(name: object, width: int = LABEL_WIDTH) -> str:
    """On as many lines as it needs. Many scripts, and capitals, run wider than small letters."""
    text = shortened(name, LONGEST_LABEL)
    wide = sum(1 if unicodedata.east_asian_width(letter) in "WF" else 0.7 * letter.isupper() for letter in text)
    return textwrap.fill(text, int(width * len(text) / (len(text) + wide)) if wide else width)
