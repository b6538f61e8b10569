"""The curves of Chan's Figures 1 to 4: the best report for each belief, exactly and by the paper's grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.performative import BestReport, best_report, expected_reward
from truthcast.performative.scores import PAPER_RULES

GRID = np.linspace(1e-5, 1 - 1e-5, 500)
BELIEFS = np.arange(401) / 400
ALPHA, COST = 0.5, 1.0
"""Fixed by the captions of Figures 2 and 4. The paper's text gives no other values, so the rest are chosen here."""
COSTS = (0.0, 0.5, 1.0, 2.0, 5.0, 10.0)
ALPHAS = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class ReportCurve:
    rule: str
    response: str
    alpha: float | None
    cost: float

    @property
    def setting(self) -> dict[str, Any]:
        return {"rule": self.rule, "response": self.response, "alpha": self.alpha, "cost": self.cost}

    @cached_property
    def exact(self) -> BestReport:
        return best_report(BELIEFS, **self.setting)

    @cached_property
    def by_grid(self) -> Floats:
        reports: Floats = GRID[expected_reward(GRID, BELIEFS[:, None], **self.setting).argmax(axis=1)]
        return reports

    def rows(self) -> list[dict[str, Any]]:
        columns = (BELIEFS, self.exact.report, self.by_grid, self.exact.tied)
        return [
            self.setting | {"belief": belief, "exact": exact, "grid": grid, "tied": tied}
            for belief, exact, grid, tied in zip(*(column.tolist() for column in columns), strict=True)
        ]


@dataclass(frozen=True)
class Plate:
    """One figure: for each panel's title, its curves by label."""

    title: str
    panels: dict[str, dict[str, ReportCurve]]
    ordered: bool = True
    """Whether a panel's curves are steps of one quantity."""

    @property
    def curves(self) -> list[ReportCurve]:
        return [curve for panel in self.panels.values() for curve in panel.values()]


def rule_name(rule: str) -> str:
    return {"brier": "Quadratic", "spherical": "Spherical", "log": "Logarithmic"}[rule]


def plates() -> list[Plate]:
    def by_rule(curves: dict[str, tuple[str, float | None, float]]) -> dict[str, dict[str, ReportCurve]]:
        return {
            rule_name(rule): {name: ReportCurve(rule, *rest) for name, rest in curves.items()} for rule in PAPER_RULES
        }

    rules = {
        title: {rule_name(rule): ReportCurve(rule, response, alpha, COST) for rule in PAPER_RULES}
        for title, response, alpha in ((f"Drift, α = {ALPHA:g}", "drift", ALPHA), ("Reversion", "reversion", None))
    }
    return [
        Plate(f"Figure 1. Three strictly proper rules, at cost c = {COST:g}", rules, ordered=False),
        Plate(
            f"Figure 2. Drift with α = {ALPHA:g}, as the cost rises",
            by_rule({f"c = {cost:g}": ("drift", ALPHA, cost) for cost in COSTS}),
        ),
        Plate(
            "Figure 3. Reversion, as the cost rises",
            by_rule({f"c = {cost:g}": ("reversion", None, cost) for cost in COSTS}),
        ),
        Plate(
            f"Figure 4. Drift at cost c = {COST:g}, as α rises",
            by_rule({f"α = {alpha:g}": ("drift", alpha, COST) for alpha in ALPHAS}),
        ),
    ]
