"""Charts of forecasts of numbers: fans against outcomes, and how often intervals held them."""

from collections.abc import Sequence
from datetime import UTC

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from truthcast.questions.kinds import Date, Number
from truthcast.report.drawing import HEIGHT, REFERENCE, WIDTH, Chart, add_legend
from truthcast.report.fans import Fan
from truthcast.report.style import BLUE, INK, chart_style
from truthcast.report.wording import day

MOST_IN_A_SERIES, MOST_SIDE_BY_SIDE = 170, 60
"""A longer fan shows its last questions."""
FEWEST_TO_JOIN = 8
BEYOND_THE_RANGE = 0.2
LONG_PAUSE = 5
"""A gap between closes of this many times the usual one, such as between two seasons, breaks the fan."""


def questions_drawn(fan: Fan) -> int:
    return min(len(fan.questions), MOST_IN_A_SERIES if fan.is_path else MOST_SIDE_BY_SIDE)


def fan_chart(fan: Fan) -> Figure:
    """A series is drawn as bands through time. Separate questions get a bar each."""
    count = questions_drawn(fan)
    across = (np.arange(len(fan.questions)) + 1 if fan.closes is None else fan.closes)[-count:]
    columns = [fan.median, fan.outcomes, *(end for band in fan.bands for end in (band.low, band.high))]
    values = np.array(columns)[:, -count:]
    if fan.unit == "range":
        values = values.clip(-BEYOND_THE_RANGE, 1 + BEYOND_THE_RANGE)
    joined = fan.is_path and count >= FEWEST_TO_JOIN
    if joined and fan.closes is not None:
        steps = np.diff(across).astype(float)
        pauses = np.flatnonzero(steps > LONG_PAUSE * np.median(steps)) + 1
        across, values = np.insert(across, pauses, across[pauses]), np.insert(values, pauses, np.nan, axis=1)
    median, outcomes, *ends = values
    with chart_style():
        figure = Chart(figsize=(WIDTH, (0.72 if count > 1 else 0.5) * HEIGHT), layout="none")  # type: ignore[arg-type]
        axes = figure.subplots()
        thickness = min(0.7 * 72 * (WIDTH - 0.8) / count, 14)
        for low, high in zip(ends[::2], ends[1::2], strict=True):
            if joined:
                axes.fill_between(across, low, high, color=BLUE, alpha=0.22, linewidth=0)
            else:
                axes.vlines(across, low, high, color=BLUE, alpha=0.28, linewidth=thickness)
        if joined:
            axes.plot(across, median, color=BLUE, linewidth=1.3)
        else:
            axes.plot(across, median, "_", color=BLUE, markersize=thickness, markeredgewidth=1.5)
        axes.plot(across, outcomes, "o", color=INK, markersize=2.2 if count > 40 else 4, markeredgewidth=0)
        _label_questions(axes, fan, across)
        _label_values(axes, fan.unit)
        # Matplotlib's own layout would draw each of the many fans twice.
        letters = max(map(len, axes.yaxis.get_major_formatter().format_ticks([*axes.get_yticks()])))
        left = 0.2 + 0.085 * letters + 0.25 * (fan.unit == "range")
        bottom, height = 0.52 if count > 1 else 0.1, figure.get_figheight()
        figure.subplots_adjust(left / WIDTH, bottom / height, 1 - 0.25 / WIDTH, 1 - 0.17 / height)
    return figure


def coverage_chart(claimed: Sequence[ArrayLike], held: Sequence[ArrayLike], names: Sequence[object]) -> Figure:
    """For each name, the share of outcomes that each central interval `held` against the share that it `claimed`."""
    with chart_style():
        figure = Chart(figsize=(WIDTH, HEIGHT))
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], **REFERENCE)
        lines = [
            axes.plot(across, up, "o-", markersize=4 if place else 6, linewidth=1.2, zorder=9 - place)[0]
            for place, (across, up) in enumerate(zip(claimed, held, strict=True))
        ]
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.04, 1.04), xlabel="Interval", ylabel="Outcomes that fell inside")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        add_legend(figure, lines, names)
    return figure


def _label_questions(axes: Axes, fan: Fan, across: np.ndarray) -> None:
    axes.grid(False, axis="x")
    if len(across) == 1:
        axes.set_xticks([])
    elif fan.closes is None:
        axes.set(xlabel="Questions, in order", xlim=(across[0] - 0.7, across[-1] + 0.7))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:,.0f}")
    elif len(across) < FEWEST_TO_JOIN:
        named = across[:: 1 + len(across) // 4]
        axes.set_xticks(named, [day(moment) for moment in named.astype(np.int64).tolist()])
        axes.set(xlabel="When the forecast closed", xmargin=0.6 / len(across))
    else:
        ticks = AutoDateLocator(UTC, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.set(xlabel="When the forecast closed", xmargin=0.02)
        axes.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks, UTC))  # type: ignore[no-untyped-call]


def _label_values(axes: Axes, unit: str) -> None:
    if unit == "range":
        margin = BEYOND_THE_RANGE + 0.04
        axes.set(ylim=(-margin, 1 + margin), ylabel="Each question's own range")
        axes.set_yticks([0, 0.5, 1], ["Low", "", "High"])
        return
    shown = Date() if unit == "date" else Number()
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=unit == "date"))
    if unit == "date" or len(set(map(shown.show_value, axes.get_yticks()))) == len(axes.get_yticks()):
        axes.yaxis.set_major_formatter(lambda value, _: shown.show_value(value))
