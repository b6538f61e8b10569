"""Each claim of Chan's section 4.2, checked by the exact solver on more settings than the figures show."""

from collections.abc import Sequence

import numpy as np

from truthcast._runtime.arrays import Bools, Floats
from truthcast.performative import best_report
from truthcast.performative.scores import PAPER_RULES
from truthcast.studies.reproduce.chan_curves import ALPHA, COST, GRID, ReportCurve, rule_name
from truthcast.studies.reproduce.part import PaperClaim

COSTS = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 2, 5, 10, 100])
ALPHAS = np.arange(1, 10) / 10
NEAR_ENDS = np.array([1e-3, 1e-4, 1e-5])
BELIEFS = np.sort(np.concatenate([np.arange(401) / 400, NEAR_ENDS, 1 - NEAR_ENDS]))
SPECIAL = np.isin(BELIEFS, (0, 0.5, 1))
SIDE = np.sign(BELIEFS - 0.5)
NOISE = 1e-12


def claims(curves: Sequence[ReportCurve]) -> list[PaperClaim]:
    drift = _distortions(response="drift", alpha=ALPHAS[:, None, None])
    reversion = _distortions(response="reversion")
    return [
        _always_lies(drift, reversion),
        _direction("Under drift, the expert over-predicts above ½ and under-predicts below it.", drift * SIDE),
        _direction("Under reversion, the expert under-predicts above ½ and over-predicts below it.", -reversion * SIDE),
        _log_is_farthest(np.abs(reversion)),
        _no_rule_is_closest(np.abs(drift)),
        _cost_helps(np.abs(drift), np.abs(reversion)),
        _drift_hurts(np.abs(drift)),
        _grid_is_close(curves),
    ]


def _distortions(response: str, alpha: Floats | None = None) -> Floats:
    """Indexed by rule, α (for drift), cost and belief."""
    found = (
        best_report(BELIEFS, cost=COSTS[:, None], rule=rule, response=response, alpha=alpha) for rule in PAPER_RULES
    )
    return np.array([best.distortion for best in found])


def _pooled(*values: Floats) -> Floats:
    return np.concatenate([each.ravel() for each in values])


def _always_lies(drift: Floats, reversion: Floats) -> PaperClaim:
    def honest(distortions: Floats, *beliefs: float) -> str:
        return f"{(np.abs(distortions[..., np.isin(BELIEFS, beliefs)]) <= NOISE).mean():.0%}"

    lies = np.abs(_pooled(drift[..., ~SPECIAL], reversion[..., ~SPECIAL])) > NOISE
    return PaperClaim(
        "Under drift and reversion, the best report differs from any p other than 0, ½ and 1.",
        bool(lies.all()),
        f"True in {lies.sum():,} of {lies.size:,} settings (three rules, α from {ALPHAS[0]:g} to {ALPHAS[-1]:g}, cost "
        f"from 0 to {COSTS[-1]:g}). At 0 and 1, the truth is best in {honest(drift, 0, 1)} of settings under drift and "
        f"{honest(reversion, 0, 1)} under reversion; at ½, in {honest(drift, 0.5)} and {honest(reversion, 0.5)}.",
    )


def _direction(statement: str, signed: Floats) -> PaperClaim:
    agrees = signed[..., ~SPECIAL] > NOISE
    return PaperClaim(statement, bool(agrees.all()), f"True in {agrees.sum():,} of {agrees.size:,} settings.")


def _log_is_farthest(distances: Floats) -> PaperClaim:
    """`distances` is indexed by rule, cost and belief, with the logarithmic rule last."""
    closer = (distances[:-1] <= distances[-1] + NOISE).all(axis=-1)
    failures = "; ".join(
        f"{rule_name(rule).lower()} at {_costs(~held)}" for rule, held in zip(PAPER_RULES[:-1], closer, strict=True)
    )
    return PaperClaim(
        f"Under reversion at cost {COST:g}, the quadratic and spherical rules stay closer to p than the logarithmic "
        "rule (Figure 1).",
        bool(closer[:, COSTS == COST].all()),
        f"Judged at every p. It does not carry over to every cost from 0 to {COSTS[-1]:g}. Exceptions: {failures}.",
    )


def _no_rule_is_closest(distances: Floats) -> PaperClaim:
    closest = distances <= distances.min(axis=0) + NOISE
    always = closest.all(axis=-1)
    in_figure = closest[:, ALPHAS == ALPHA, COSTS == COST][..., ~SPECIAL]
    names = [rule_name(rule).lower() for rule in PAPER_RULES]
    shares = ", ".join(f"{name} {won.mean():.0%}" for name, won in zip(names, in_figure, strict=True))
    failures = "; ".join(f"{name}, at {_pairs(won)}" for name, won in zip(names, always, strict=True) if won.any())
    return PaperClaim(
        f"Under drift at α = {ALPHA:g} and cost {COST:g}, no rule is closest to p for every p (Figure 1).",
        not in_figure.all(axis=-1).any(),
        f"The share of beliefs at which each is closest: {shares}. It carries over to "
        f"{(~always.any(axis=0)).sum()} of {always[0].size} pairs of α and cost. "
        f"In the rest, closest everywhere: {failures or 'none'}.",
    )


def _pairs(chosen: Bools) -> str:
    return ", ".join(f"α = {alpha:g} ({_costs(row)})" for alpha, row in zip(ALPHAS, chosen, strict=True) if row.any())


def _costs(chosen: Bools) -> str:
    costs = COSTS[chosen]
    if len(costs) > 1 and chosen[: len(costs)].all():
        return f"costs up to {costs[-1]:g}"
    return "cost " + ", ".join(f"{cost:g}" for cost in costs) if len(costs) else "no cost"


def _cost_helps(drift: Floats, reversion: Floats) -> PaperClaim:
    falls = -_pooled(np.diff(drift[..., ~SPECIAL], axis=-2), np.diff(reversion[..., ~SPECIAL], axis=-2))
    return _monotone("A higher cost brings the best report closer to p.", falls)


def _drift_hurts(drift: Floats) -> PaperClaim:
    return _monotone("A larger α takes the best report farther from p.", np.diff(drift[..., ~SPECIAL], axis=1))


def _monotone(statement: str, changes: Floats) -> PaperClaim:
    against, along = int((changes < -NOISE).sum()), int((changes > NOISE).sum())
    return PaperClaim(
        statement,
        against == 0 and along > 0,
        f"Of {changes.size:,} steps, {along:,} go that way and {against:,} go the other. "
        f"In {changes.size - along - against:,} the report does not move, as when it is already 0 or 1.",
    )


def _grid_is_close(curves: Sequence[ReportCurve]) -> PaperClaim:
    errors = _pooled(*(np.abs(curve.by_grid - curve.exact.report)[~curve.exact.tied] for curve in curves))
    ties, spacing = sum(int(curve.exact.tied.sum()) for curve in curves), GRID[1] - GRID[0]
    return PaperClaim(
        "The best of 500 equally spaced reports approximates the best report.",
        bool(errors.max() <= spacing),
        f"Over the four figures it is off by at most {errors.max():.4f}, against a spacing of {spacing:.4f}. "
        f"That leaves out {ties} points with tied maxima, of which the grid shows one.",
    )
