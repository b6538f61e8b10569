"""Look for the most profitable lie."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from truthcast._runtime.compiled import compiling
from truthcast.engine import defaults
from truthcast.engine.settings import Settings
from truthcast.errors import InputError, choose
from truthcast.learners.base import Learner
from truthcast.performative.responses import Response, ResponseFunction
from truthcast.prizes.methods import terms_of
from truthcast.scoring.rules import LossFunction, Rule
from truthcast.studies.check import made_up
from truthcast.studies.check.hunt import Hunt, Progress
from truthcast.studies.check.mechanism import MechanismUnderTest, response_and_drift
from truthcast.studies.check.payoffs import Payoff, PayPayoff, ScorePayoff, WeightPayoff
from truthcast.studies.check.pins import Pins, whole
from truthcast.studies.check.verdict import Verdict
from truthcast.studies.choices import several

if TYPE_CHECKING:
    from truthcast.io.layout import Layout

HORIZON = 100
MOST_SITUATIONS = 100_000


def check(
    forecasts: Any = None,
    outcomes: Any = None,
    *,
    result: str | None = None,
    learner: str | type[Learner] | None = None,
    prize: str | Sequence[str] | None = None,
    rate: str | float | None = None,
    rule: str | Rule | LossFunction | None = None,
    pool: str = "linear",
    case: str | None = None,
    ahead: int | None = None,
    beliefs: str | None = None,
    timing: str | None = None,
    belief: ArrayLike | None = None,
    rivals: ArrayLike | None = None,
    then: ArrayLike | None = None,
    forecasters: int | None = None,
    questions: int | None = None,
    horizon: int | None = None,
    options: int | None = None,
    kind: Any = None,
    levels: Sequence[float] | None = None,
    low: float | None = None,
    high: float | None = None,
    range_from: str | None = None,
    decision: str | None = None,
    explore: float | None = None,
    response: str | Response | ResponseFunction | None = None,
    alpha: float | None = None,
    corrected: bool = False,
    drift: float | None = None,
    situations: int | None = None,
    seed: int = 0,
    layout: "Layout | None" = None,
    progress: Progress | None = None,
) -> Verdict:
    """Search for a report that earns a forecaster more score, weight or pay than their belief does.

    Every outcome and every draw is played out, so nothing is sampled but the choice of situations. When nothing
    narrows the search, the verdict's `limits` also measure the cases that the mechanism's promise leaves out.

    Args:
        forecasts: A contest, in any form that `run` takes. The result is then a `Hindsight`, which also says what
            each forecaster could have gained. By default the search makes up its own situations.
        outcomes: As for `run`.
        result: What the forecaster wants more of: "score", "weight" (the default) or "pay".
        learner: For the weight: a name, or your own `Learner`; see also `learner_from_wager`.
        prize: For the pay: a prize method, or several, each as NAME or NAME:RATE. The verdict is on the first, and
            its `others` hold the rest.
        rate: As for `run`, or for `prize`.
        rule: As for `run`, or for `prize`.
        pool: How forecasts become a consensus. It matters only under a response, and for a decision.
        case: Measure one of the `limits` by name. `belief`, `rivals`, `forecasters` and `questions` alter it.
        ahead: The forecaster values their weight after this many questions. By default, 1.
        beliefs: Whether questions are "independent", "correlated", "grouped" (correlated, and in one group) or
            "any". By default, whatever the mechanism's promise covers.
        timing: "average" or "final": search questions that can resolve early, scored that way.
        belief: Pin the belief: the chance of YES, or one number for each option, level or action.
        rivals: Pin the rivals' reports. Everyone then starts equal.
        then: Pin the later questions: for each, the forecaster's own belief and then the rivals' reports.
        forecasters: How many there are. By default, 2 and 3.
        questions: How many are scored or paid on; by default, 1 to 3. For the weight it means `horizon`.
        horizon: The number of questions that a rate such as "paper" is tuned to. By default, 100.
        options: How many options the question has.
        kind: "yes/no", "choice", "ordered" or "number". By default all, or only yes/no for your own learner or rule.
            With `forecasts`, this and `levels` are as for `run`.
        levels: A number's levels. By default 0.1, 0.5 and 0.9, or 0.5 alone if `belief` is one number.
        low: With `high`, a number's declared range. By default, 0 to 100.
        range_from: "declared", or "crowd" to leave the range to be taken from the forecasts.
        decision: Search decisions, in which the action is taken in this way: "in-full", "drawn-in-full", "drawn",
            "sealed" or "outright".
        explore: The chance that each action keeps in a draw. By default, 0.1.
        response: How the outcome answers the consensus: "drift", "reversion" or `function(published, belief)`.
        alpha: The strength of the drift.
        corrected: Settle on the outcome corrected for that drift.
        drift: Correct for this drift instead, as `run(drift=)` does, even if the true `alpha` differs.
        situations: How many to search; with data, how many forecasts by each forecaster.
        seed: Chooses the situations.
        layout: As for `run`.
        progress: Called with (done, total) as the work goes.

    Raises:
        InputError: For any bad input, and for a learner whose weights are sampled.

    >>> verdict = check(learner="hedge", rate=2, belief=0.7, rivals=[0.2])
    >>> verdict.truthful, round(verdict.best_report, 3)
    (False, 0.678)
    >>> round(check(prize="top", belief=0.7, rivals=[0.7], questions=1).gain, 3)
    0.2
    """
    moved, assumed = response_and_drift(response, alpha, corrected, drift)
    plain = MechanismUnderTest(Settings(pool=pool, drift=assumed, seed=seed), moved)
    payoffs = _payoffs(plain, result, learner, prize, rate, rule)
    count = whole("situations", situations, 1, MOST_SITUATIONS)
    if isinstance(payoffs[0], WeightPayoff) and case is None and questions is not None:
        horizon, questions = horizon or whole("questions", questions, 1, 10**9), None
    pins = Pins(
        ahead, beliefs, timing, belief, rivals, then, forecasters, questions, options, kind, levels, low, high,
        range_from, decision, explore,
    )  # fmt: skip
    if forecasts is not None:
        reason = "With your own data, each forecast is checked as it stood at the close."
        pins.allow_only("kind levels", reason)
        _refuse_any(reason, case=case, horizon=horizon)
        return _check_data(forecasts, outcomes, payoffs, count, progress, layout=layout, kind=kind, levels=levels)
    _refuse_any("There are no forecasts.", outcomes=outcomes)
    hunts = [Hunt(each, whole("horizon", horizon, 1, 10**9) or HORIZON, timing == "average") for each in payoffs]
    shipped = all(part is None or isinstance(part, str) for part in (learner, rule))
    with compiling(False):  # these contests are too small to repay compiling
        if case is not None:
            verdicts = [replace(made_up.measure_case(hunt, case, pins), checked=hunt.payoff.label) for hunt in hunts]
        else:
            verdicts = [made_up.search(hunt, pins, shipped, count, seed, progress) for hunt in hunts]
        if case is None and shipped and count is None and moved is None and not pins.given():
            verdicts = list(map(made_up.with_limits, hunts, verdicts))
            if result is None and learner is None and prize is None:
                score = replace(hunts[0], payoff=ScorePayoff(payoffs[0].tested))
                verdicts.append(made_up.search(score, pins, shipped, count, seed, progress))
    return replace(verdicts[0], others=tuple(verdicts[1:]))


def _payoffs(
    plain: MechanismUnderTest,
    result: str | None,
    learner: str | type[Learner] | None,
    prize: str | Sequence[str] | None,
    rate: str | float | None,
    rule: str | Rule | LossFunction | None,
) -> list[Payoff]:
    """`plain` has the settings that every result shares."""
    results: dict[str, type[Payoff]] = {each.result: each for each in (ScorePayoff, WeightPayoff, PayPayoff)}
    wanted = choose("result", result or ("weight" if prize is None else "pay"), results)
    if wanted is PayPayoff:
        _refuse_any("Pay does not depend on the learner.", learner=learner)
        methods = (text.partition(":") for text in several("prize method", defaults.PRIZE if prize is None else prize))
        return [
            PayPayoff(plain, terms_of(name, rule, _number(own_rate or rate), plain.settings.drift))
            for name, _, own_rate in methods
        ]
    _refuse_any(f"The {result} does not depend on the prize.", prize=prize)
    if wanted is ScorePayoff:
        _refuse_any("The score does not depend on the weights.", learner=learner, rate=rate)
    settings = replace(plain.settings, learner=learner or defaults.LEARNER, rate=rate, rule=rule or defaults.RULE)
    return [wanted(replace(plain, settings=settings))]


def _number(rate: str | float | None) -> float | None:
    try:
        return None if rate is None else float(rate)
    except ValueError:
        raise InputError(f"The rate is {rate!r}. For a prize, give a number.") from None


def _refuse_any(reason: str, **arguments: Any) -> None:
    if given := [name for name, value in arguments.items() if value is not None]:
        raise InputError(f"{reason} Leave out: {', '.join(given)}.")


def _check_data(
    forecasts: Any,
    outcomes: Any,
    payoffs: list[Payoff],
    count: int | None,
    progress: Progress | None,
    **reading: Any,
) -> Verdict:
    from truthcast.contest.loading import load_panel
    from truthcast.studies.check.hindsight.contest import check_contest

    return check_contest(load_panel(forecasts, outcomes, timing="final", **reading), payoffs, count, progress)
