"""The figures for Freeman et al."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from truthcast.learners import LEARNERS
from truthcast.report.style import BLUE, FAINT, GOLD, GREEN, INK, MUTED, ORANGE, PURPLE, SKY, chart_style
from truthcast.studies.reproduce.freeman_curves import (
    RUIN_FORECASTERS,
    RUIN_QUESTIONS,
    Contender,
    RegretCurve,
    Ruin,
    StudySize,
    regret_bound,
)

WORLD_TITLES = {"switch": "The ICML set-up", "signals": "Noisy private signals"}
COLOURS = {
    "wsu": BLUE, "wsu, default rate": SKY, "wager": GOLD, "elf": GREEN, "equal": FAINT, "hedge": ORANGE, "mwu": INK,
    "mlpol": PURPLE, "wsu-ux": BLUE, "lb-prod": GREEN, "exp3": ORANGE,
}  # fmt: skip
MARKERS = {"wsu": "o", "hedge": "^", "mwu": "s", "wsu-ux": "o"}
"""At one rate the first three coincide, as wsu-ux does with equal, so they take turns to be marked."""
MARKS = 6
PANELS = ("Weighted mean", "Following one forecaster", "Asking only one (bandits)")


def regret_over_time(curves: Sequence[RegretCurve], world: str, size: StudySize) -> Figure:
    with chart_style():
        figure = Figure(figsize=(12, 4.8))
        panels = figure.subplots(1, 3)
        panels[2].sharey(panels[1])
        for curve in curves:
            if curve.world == world:
                for panel in _panels_of(curve.contender):
                    _draw(panels[panel], curve, **_marks(curve))
        times = np.linspace(0, size.questions, 400)
        # Where the bound is far above the curves it runs off the top, so that they can be told apart.
        tops = [
            min(1.05 * math.sqrt(size.questions * math.log(size.forecasters)), 2 * axes.dataLim.ymax) for axes in panels
        ]
        for axes, title, top in zip(panels, PANELS, [tops[0], *[max(tops[1:])] * 2], strict=True):
            axes.set_ylim(axes.get_ylim()[0], max(top, axes.get_ylim()[1]))
            axes.plot(times, np.sqrt(times * math.log(size.forecasters)), color=MUTED, linestyle=":", label="√(t ln K)")
            axes.set(title=title, xlabel="Questions, t", xlim=(0, size.questions))
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, columnspacing=1.2)
        panels[0].set_ylabel("Regret (dashed: not truthful)")
        figure.suptitle(f"{WORLD_TITLES[world]}: {_caption(size)}")
    return figure


def _panels_of(contender: Contender) -> list[int]:
    """Following one forecaster at random needs only their forecast, so it is the bandits' yardstick too."""
    if contender.pool != "follow":
        return [0]
    return [2] if LEARNERS[contender.learner].bandit else [1, 2] if contender.learner == "equal" else [1]


def _marks(curve: RegretCurve) -> dict[str, Any]:
    label, gap = curve.contender.label, max(len(curve.questions) // MARKS, len(MARKERS))
    if label not in MARKERS:
        return {}
    first = gap * list(MARKERS).index(label) // len(MARKERS)
    return {"marker": MARKERS[label], "markevery": (first, gap), "markersize": 5.5, "linewidth": 1.1, "zorder": 3}


def regret_per_question(curves: Sequence[RegretCurve], size: StudySize) -> Figure:
    with chart_style():
        figure = Figure(figsize=(9.5, 4))
        panels = dict(zip(WORLD_TITLES, figure.subplots(1, 2), strict=True))
        for curve in curves:
            _draw(panels[curve.world], curve, marker="o", markersize=4)
        for world, axes in panels.items():
            axes.set(title=WORLD_TITLES[world], xscale="log", xlabel="Questions in the contest, T")
            axes.set_xticks(curves[0].questions, [f"{count:,}" for count in curves[0].questions])
            axes.minorticks_off()
            axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
        panels["switch"].set_ylabel("Regret ÷ T, following one forecaster")
        panels["switch"].legend()
        figure.suptitle(f"Regret per question: {_caption(size)}")
    return figure


def staking_everything(ruins: Sequence[Ruin]) -> Figure:
    with chart_style():
        figure = Figure(figsize=(7.2, 4.2))
        axes = figure.subplots()
        for (learner, misses, _, regret), colour in zip(ruins, (GOLD, PURPLE, ORANGE, BLUE), strict=True):
            label = f"{learner} after {misses} miss{'es' * (misses > 1)}"
            axes.plot(np.arange(1, len(regret) + 1), regret, color=colour, label=label)
        axes.axhline(regret_bound(RUIN_QUESTIONS, RUIN_FORECASTERS), color=MUTED, linestyle=":", label="2√(T ln K)")
        axes.set(xlabel="Questions", ylabel="Regret", xlim=(0, RUIN_QUESTIONS))
        axes.set_title("Staking everything: the best forecaster starts with confident misses")
        axes.legend(loc="center right", bbox_to_anchor=(1, 0.6))
    return figure


def _draw(axes: Axes, curve: RegretCurve, **marks: Any) -> None:
    colour, style = (
        COLOURS[curve.contender.label],
        "-" if LEARNERS[curve.contender.learner].guarantee.truthful else "--",
    )
    axes.plot(curve.questions, curve.mean, color=colour, linestyle=style, label=curve.contender.label, **marks)
    low, high = curve.mean - curve.margin, curve.mean + curve.margin
    axes.fill_between(curve.questions, low, high, color=colour, alpha=0.13, linewidth=0)


def _caption(size: StudySize) -> str:
    return f"K = {size.forecasters:,}, mean of {size.repeats:,} contests with 95% bands"
