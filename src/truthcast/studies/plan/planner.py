"""Compare the prize methods on a contest like the organiser's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context
from typing import TYPE_CHECKING, Any

from truthcast.contest.loading import load_panel
from truthcast.errors import InputError, check_range
from truthcast.prizes.methods import terms_of
from truthcast.questions.panel import Panel
from truthcast.studies.plan.advice import Plan, Tolerance, option_of
from truthcast.studies.plan.compounding import compounded
from truthcast.studies.plan.contests import PER_DEVIATION
from truthcast.studies.plan.crowd import Crowd
from truthcast.studies.plan.fitting import Fit, fit_crowd
from truthcast.studies.plan.shares import LINEAR, batch_size, simulated, worked_out

if TYPE_CHECKING:
    from truthcast.io.layout import Layout

USUAL_FORECASTS = 100_000_000
USUAL_FORECASTERS = 1_000_000
FEWEST_REPEATS, USUAL_REPEATS = 30, 20_000
MOST_BATCHES = 100_000
MOST_RATES = 8
POOR_FIT = 0.15
"""The relative error in a trait at which the user is told."""


def plan(
    forecasts: Any = None,
    outcomes: Any = None,
    *,
    forecasters: int | None = None,
    questions: int | None = None,
    answered: float | None = None,
    spread: float | None = None,
    noise: float | None = None,
    skill_spread: float | None = None,
    tolerance: float = 0.05,
    max_gain: float = 0.01,
    correlated: bool = False,
    rates: Sequence[float] = (0.25, 1.0),
    repeats: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    layout: "Layout | None" = None,
    progress: Callable[[int, int], None] | None = None,
) -> Plan:
    """Show what each prize method pays for exaggerating and for skill, and recommend one.

    Args:
        forecasts: A past contest to fit the model to, with `outcomes` and `layout`, as for `run`.
        forecasters: The contest's size, with `questions`. Like the next four, it overrides what was fitted.
        answered: The share of the questions that a forecaster answers. By default 1.
        spread: The standard deviation of the questions' true log-odds. By default 1.2.
        noise: That of the noise through which the middle forecaster sees them. By default 0.5.
        skill_spread: That of the logarithm of the noise, across forecasters. By default 0.5.
        tolerance: How far a best report may be from the belief, as a probability.
        max_gain: A method with no bound within the tolerance may still be recommended, if the best lie found stays
            within it and adds no more than this part to the liar's expected pay.
        correlated: Whether the questions are related and not grouped, which leaves only wager and elf with a guarantee.
        rates: Rates of softmax to show, besides the steepest that the tolerance allows.
        repeats: How many contests to simulate. By default, a few seconds' worth.
        seed: The result depends on it, and not on `workers` or `scheduler`.
        workers: How many local cores to use. By default, all.
        scheduler: The address of a Dask scheduler.
        progress: Called with (done, total) as the work goes.

    Raises:
        InputError: For any bad input.
    """
    check_range("tolerance", tolerance, 0, 1)
    check_range("largest gain", max_gain, 0, 1)
    check_range("seed", seed, 0, 2**63, whole=True)
    softmaxes = [terms_of("softmax", rate=rate) for rate in _rates(rates, tolerance)]
    panel = None if forecasts is None else load_panel(forecasts, outcomes, timing="final", layout=layout)
    fit = None if panel is None else fit_crowd(panel)
    crowd = _crowd(
        fit, forecasters=forecasters, questions=questions, answered=answered, spread=spread, noise=noise,
        skill_spread=skill_spread,
    )  # fmt: skip
    repeats = _usual_repeats(crowd) if repeats is None else repeats
    check_range("number of repeats", repeats, 2, MOST_BATCHES * batch_size(crowd), whole=True)

    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler}
    steep = [terms.rate for terms in softmaxes if terms.rate]
    on_totals = simulated(crowd, steep, repeats, seed, progress=progress, **where)
    figures = [
        (terms_of("compound"), compounded(crowd, repeats, seed, **where)),
        *((terms_of(method.name), worked_out(crowd, method)) for method in LINEAR),
        *zip([*softmaxes, terms_of("top"), terms_of("squared")], on_totals, strict=True),
    ]
    options = tuple(option_of(*each, crowd, Tolerance(tolerance, max_gain, correlated)) for each in figures)
    notes = _notes(panel, fit) if panel and fit else ()
    if crowd.noise < 2 * crowd.spread / PER_DEVIATION:
        notes += ("The noise is so small beside the spread that rounding blurs the simulated figures.",)
    return Plan(
        crowd, tolerance, max_gain, correlated, repeats, seed, options, fit, notes, panel.reading if panel else ""
    )


def _rates(given: Sequence[float], tolerance: float) -> list[float]:
    """With the steepest whose bound, tanh(rate / 2), is within the tolerance, rounded down to three figures."""
    if len(given) > MOST_RATES:
        raise InputError(f"There are {len(given)} rates. Give at most {MOST_RATES}.")
    if not 0 < tolerance < 1:
        return sorted({*given})
    return sorted({*given, float(Context(3, ROUND_FLOOR).create_decimal(2 * math.atanh(tolerance)))})


def _crowd(fit: Fit | None, **settings: Any) -> Crowd:
    given = {name: value for name, value in settings.items() if value is not None}
    if fit:
        return replace(fit.crowd, **given)
    if not {"forecasters", "questions"} <= given.keys():
        raise InputError("Give the contest's size with --forecasters and --questions, or a past contest's files.")
    return Crowd(**given)


def _usual_repeats(crowd: Crowd) -> int:
    affordable = min(USUAL_FORECASTS // crowd.scored, USUAL_FORECASTERS) // crowd.forecasters
    return min(max(affordable, FEWEST_REPEATS), USUAL_REPEATS)


def _notes(panel: Panel, fit: Fit) -> tuple[str, ...]:
    notes = list(panel.notes)
    for name, observed in fit.observed._asdict().items():
        modelled = getattr(fit.modelled, name)
        if abs(modelled - observed) > max(POOR_FIT * observed, 0.002):
            notes.append(
                f"The model does not match the contest's {name.replace('_', ' ')} ({modelled:.3f} against "
                f"{observed:.3f}), so take the simulated figures as rough. The bounds do not depend on the model."
            )
    if panel.options or panel.kinds.has_numbers:
        notes.append("The model's questions are yes/no, and softmax's bound is not promised for other kinds.")
    return tuple(notes)
