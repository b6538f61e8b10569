"""The chart of a `Plan`: what each prize method pays for exaggerating, and what for skill."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from truthcast.report.style import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, PURPLE, SKY, chart_style

if TYPE_CHECKING:
    from truthcast.studies.plan.advice import Plan, PlanFigure, PlanOption


def plan_chart(plan: Plan) -> Figure:
    """Three bars for each method with their 95% intervals, over the share that each degree of exaggeration earns."""
    crowd, options = plan.crowd, plan.options
    with chart_style():
        heights = [0.9 + 0.27 * len(options), 3.0]
        figure = Figure(figsize=(10, 0.6 + sum(heights)))
        figure.suptitle(f"Prize methods for {crowd.forecasters:,} forecasters and {crowd.questions:,} questions")
        rows = figure.add_gridspec(2, 1, height_ratios=heights)
        upper, lower = map(figure.add_subfigure, (rows[0], rows[1]))
        gain, wins, reward = upper.subplots(1, 3, sharey=True)
        _bars(gain, plan, [option.gain for option in options], "+.1%")
        _bars(wins, plan, [option.best_wins for option in options], ".2%")
        _bars(reward, plan, [option.reward for option in options], "+.1%")
        gain.set(title="Gain from the best lie", xlabel="on the liar's expected pay")
        wins.set(title="The best forecaster wins", xlabel="chance or share; dotted is equal")
        reward.set(title="Reward for skill", xlabel="best quarter, over an equal share")
        gain.set_yticks(range(len(options)), [option.label for option in options])
        gain.invert_yaxis()
        wins.axvline(1 / crowd.forecasters, color=INK, linewidth=0.8, linestyle=":")
        kinds = {BLUE: "recommended", SKY: "honest enough", FAINT: "lying may pay too well"}
        keys = [Patch(color=colour, label=label) for colour, label in kinds.items()]
        upper.legend(handles=keys, loc="outside upper center", ncols=len(keys))
        _curves(lower.subplots(), plan)
    return figure


def _bars(axes: Axes, plan: Plan, estimates: list[PlanFigure], spec: str) -> None:
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    colours = [BLUE if option is plan.recommended else SKY if option.tolerated else FAINT for option in plan.options]
    axes.barh(range(len(value)), value, 0.65, color=colours)
    axes.hlines(range(len(value)), low, high, color=INK, linewidth=1.2)
    for place, estimate in enumerate(estimates):
        text, end = format(estimate.value, spec) if estimate.value else "none found", (max(estimate.high, 0), place)
        axes.annotate(text, end, (4, 0), textcoords="offset points", va="center", fontsize=9)
    axes.set_xlim(min(low.min(), 0) * 1.1, max(high.max(), 0.01) + 0.35 * max(high.max() - min(low.min(), 0), 0.01))
    axes.xaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(False, axis="y")


def _curves(axes: Axes, plan: Plan) -> None:
    """The recommended method, beside the flattest and the three that pay most for a lie."""
    tempting = sorted(plan.options, key=lambda option: -option.gain.value)[:3]
    colours = {option.label: colour for option, colour in zip(tempting, (ORANGE, PURPLE, GREEN), strict=True)}
    colours[min(plan.options, key=lambda option: abs(option.reward.value)).label] = INK
    colours[plan.recommended.label] = BLUE
    for option in reversed(plan.options):
        if option.label in colours:
            _curve(axes, option, colours[option.label])
    factors = list(plan.recommended.shares)
    axes.axvline(1, color=MUTED, linewidth=0.8, linestyle=":")
    axes.set(title="Expected share of one who exaggerates among honest equals", xscale="log")
    axes.set_xticks(factors, [f"×{factor:g}" for factor in factors])
    axes.set(xlabel="factor on their log-odds; ×1 is honest", ylim=(0, None))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _curve(axes: Axes, option: PlanOption, colour: str) -> None:
    value, low, high = np.array([(share.value, share.low, share.high) for share in option.shares.values()]).T
    axes.plot(list(option.shares), value, color=colour, marker="o", markersize=3.5, label=option.label)
    axes.fill_between(list(option.shares), low, high, color=colour, alpha=0.2, linewidth=0)
