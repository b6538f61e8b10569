"""Look for the most profitable lie under a learner."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.compiled import compiling
from truthcast.contest.loading import load_panel
from truthcast.engine import defaults
from truthcast.engine.mechanism import Settings
from truthcast.errors import InputError, check_range, choose
from truthcast.learners.base import Learner
from truthcast.performative.responses import Response, ResponseFunction
from truthcast.questions.chances import as_floats, check_chances, rescaled
from truthcast.scoring.rules import LossFunction, Rule
from truthcast.studies.check.hindsight import check_contest
from truthcast.studies.check.hunt import Hunt
from truthcast.studies.check.mechanism import MechanismUnderTest, response_and_drift
from truthcast.studies.check.sampler import Sampler
from truthcast.studies.check.situations import FixedClose, Situation
from truthcast.studies.check.verdict import Verdict

if TYPE_CHECKING:
    from truthcast.io.layout import Layout

HORIZON = 100
MOST_AHEAD, MOST_FORECASTERS, MOST_OPTIONS, MOST_SITUATIONS = 8, 200, 10, 100_000


def check(
    forecasts: Any = None,
    outcomes: Any = None,
    *,
    learner: str | type[Learner] = defaults.LEARNER,
    rate: str | float | None = None,
    rule: str | Rule | LossFunction = defaults.RULE,
    pool: str = "linear",
    ahead: int | None = None,
    beliefs: str | None = None,
    timing: str | None = None,
    belief: ArrayLike | None = None,
    rivals: ArrayLike | None = None,
    then: ArrayLike | None = None,
    forecasters: int | None = None,
    options: int | None = None,
    horizon: int | None = None,
    response: str | Response | ResponseFunction | None = None,
    alpha: float | None = None,
    corrected: bool = False,
    drift: float | None = None,
    situations: int | None = None,
    seed: int = 0,
    layout: "Layout | None" = None,
    progress: Callable[[int, int], None] | None = None,
) -> Verdict:
    """Search for a report that earns a forecaster a larger expected share of the weight than their belief does.

    Every outcome and every draw is played through the engine that `run` uses, so nothing is sampled but the
    choice of situations.

    Args:
        forecasts: A contest, in any form that `run` takes. The result is then a `Hindsight`, which also says what
            each forecaster could have gained. By default the search makes up its own situations.
        outcomes: As for `run`.
        learner: A name, or your own `Learner`; see also `learner_from_wager`.
        rate: As for `run`.
        rule: As for `run`.
        pool: How forecasts become a consensus. It matters only under a response.
        ahead: The forecaster values their share after this many questions. By default, 1.
        beliefs: Whether beliefs about different questions are "independent", "correlated" or "any". By default
            any, unless the learner's guarantee assumes independence.
        timing: "average" or "final": search questions that can resolve early, scored that way.
        belief: Pin the belief: the chance of YES, or of each option.
        rivals: Pin the rivals' reports. Everyone then starts equal.
        then: Pin the later questions: for each, the forecaster's own belief and then the rivals' reports.
        forecasters: How many there are. By default, 2 and 3.
        options: How many options the question has. By default 2 and 3, or only 2 for your own learner or rule.
        horizon: The number of questions that a rate such as "paper" is tuned to. By default, 100.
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
    """
    world, assumed = response_and_drift(response, alpha, corrected, drift)
    tested = MechanismUnderTest(Settings(learner, rate, rule, pool, assumed, seed), world)
    count = _whole("situations", situations, 1, MOST_SITUATIONS)
    shape = {"ahead": ahead, "beliefs": beliefs, "timing": timing, "belief": belief, "rivals": rivals, "then": then}
    shape |= {"forecasters": forecasters, "options": options}
    if forecasts is not None:
        given = shape | {"horizon": horizon, "ahead": None if ahead == 1 else ahead}
        _refuse_any(given, "With your own data, each forecast is checked one question ahead, as it stood at the close.")
        return check_contest(load_panel(forecasts, outcomes, timing="final", layout=layout), tested, count, progress)
    _refuse_any({"outcomes": outcomes}, "There are no forecasts.")
    sampler = _sampler(tested, **shape)  # type: ignore[arg-type]
    hunt = Hunt(tested, _whole("horizon", horizon, 1, 10**9) or HORIZON, timing == "average")
    with compiling(False):  # these contests are too small to repay compiling
        return _search(hunt, sampler, list(hunt.affordable(sampler.situations(seed), count)), progress)


def _search(
    hunt: Hunt, sampler: Sampler, situations: Sequence[Situation], progress: Callable[[int, int], None] | None
) -> Verdict:
    found = list(hunt.gains(situations, progress))
    if not found:
        raise hunt.tested.sampled("Use fewer forecasters or questions, or compute the weights exactly.")
    searched = _searched(hunt.tested, sampler, [situation for _, situation in found])
    if len(found) < len(situations):
        searched += f" Left out {len(situations) - len(found):,} more, in which the weights are sampled."
    return hunt.verdict(max(found, key=lambda pair: pair[0])[1], searched, alone=len(found) == 1)


def _whole(name: str, value: int | None, lowest: int, highest: int) -> int | None:
    if value is None:
        return None
    check_range(f"value of {name}", value, lowest, highest, whole=True)
    return int(value)


def _refuse_any(arguments: dict[str, Any], reason: str) -> None:
    if given := [name for name, value in arguments.items() if value is not None]:
        raise InputError(f"{reason} Leave out: {', '.join(given)}.")


def _sampler(
    tested: MechanismUnderTest,
    ahead: int | None,
    beliefs: str | None,
    timing: str | None,
    belief: ArrayLike | None,
    rivals: ArrayLike | None,
    then: ArrayLike | None,
    forecasters: int | None,
    options: int | None,
) -> Sampler:
    settings = tested.settings
    held, theirs, later = _pins(belief, rivals, then)
    crowd = _agreed(
        "forecasters",
        _whole("forecasters", forecasters, 2, MOST_FORECASTERS),
        None if theirs is None else 1 + len(theirs),
        len(later[0]) if later else None,
    )
    pinned = [report for report in (held, *(theirs or ())) if report is not None]
    choices = _agreed("options", _whole("options", options, 2, MOST_OPTIONS), *(max(np.size(r), 2) for r in pinned))
    ahead = _whole("ahead", 1 + len(later) if ahead is None else ahead, 1 + len(later), MOST_AHEAD) or 1
    if timing is not None:
        if choose("timing", timing, {"average": True, "final": False}):
            settings.check_over_time()
        extra = {"ahead": None if ahead == 1 else ahead, "beliefs": beliefs, "response": tested.response}
        _refuse_any(extra, "A timing is checked on a single question, whose outcome the forecasts do not move.")
    yes_no_only = timing is not None or tested.response is not None
    if yes_no_only and (choices or 2) > 2:
        raise InputError("A timing or a response is checked on yes/no questions only. Leave out the options.")
    shipped = isinstance(settings.learner, str) and isinstance(settings.rule, str)
    independent, correlated = _kinds_of_belief(tested, beliefs)
    return Sampler(
        ahead=ahead,
        independent=independent,
        correlated=correlated and (theirs is None or beliefs is not None),
        options=[choices] if choices else [2, 3] if shipped and not yes_no_only else [2],
        forecasters=[crowd] if crowd else [2, 3],
        unfolding=timing is not None,
        belief=held,
        rivals=theirs,
        then=later,
    )


def _pins(belief: ArrayLike | None, rivals: ArrayLike | None, then: ArrayLike | None) -> tuple[Any, Any, Any]:
    """As plain numbers and lists. A rival's report is a row only where the belief is."""
    held, theirs, later = (
        None if value is None else _chances(value, name)
        for name, value in (("belief", belief), ("rivals", rivals), ("then", then))
    )
    if held is not None and (held.ndim > 1 or (held.ndim and len(held) < 3)):
        raise InputError(f"belief is {held.tolist()}. Give the chance of YES, or the chances of three or more options.")
    if theirs is not None:
        theirs = np.atleast_2d(theirs) if held is not None and held.ndim else np.atleast_1d(theirs)
        if not theirs.size or theirs.ndim > 2 or (theirs.ndim == 2 and theirs.shape[1] < 3):
            raise InputError("Give each rival's chance of YES, or a row of three or more options for each rival.")
        theirs = (rescaled(theirs, "rivals") if theirs.ndim == 2 else theirs).tolist()
    if later is not None and (later.ndim not in (1, 2) or later.shape[-1] < 2):
        raise InputError("For each later question, give the forecaster's own belief and then each rival's report.")
    told = None if held is None else (rescaled(held, "belief") if held.ndim else held).tolist()
    return told, theirs, [] if later is None else np.atleast_2d(later).tolist()


def _chances(value: ArrayLike, name: str) -> Any:
    chances = as_floats(value, name)
    check_chances(chances, name)
    return chances


def _agreed(name: str, *counts: int | None) -> int | None:
    given = sorted({count for count in counts if count is not None})
    if len(given) > 1:
        raise InputError(f"What is pinned disagrees on the number of {name}: {given}. Make them the same.")
    return given[0] if given else None


def _kinds_of_belief(tested: MechanismUnderTest, beliefs: str | None) -> tuple[bool, bool]:
    """Whether to search independent beliefs, and whether correlated ones."""
    if beliefs is None:
        assumed = tested.settings.learner_type.assumes_independence
        return True, not assumed and tested.response is None
    kinds = choose(
        "kind of beliefs", beliefs, {"any": (True, True), "independent": (True, False), "correlated": (False, True)}
    )
    if kinds[1] and tested.response is not None:
        raise InputError("Under a response, beliefs about different questions must be independent.")
    return kinds


def _searched(tested: MechanismUnderTest, sampler: Sampler, situations: Sequence[Situation]) -> str:
    """Describes the situations that were tried, and not those that might have been."""
    crowds = " or ".join(map(str, sorted({situation.forecasters for situation in situations})))
    fixed = [situation for situation in situations if isinstance(situation, FixedClose)]
    others = [other for situation in fixed for other in situation.others]
    linked = any(len(set(other.beliefs)) > 1 for other in others)
    features = {
        "histories": any(situation.past for situation in situations),
        "skips": any(None in situation.marks for situation in situations),
        "overlapping questions": any(other.when != "later" for other in others),
        "multiple choice": any(isinstance(situation.belief, list) for situation in situations),
        "early resolution": sampler.unfolding,
        "correlated beliefs": linked,
        "independent beliefs only": bool(others) and not linked,
        "outcomes that answer the consensus": tested.response is not None,
    }
    included = ", ".join(name for name, present in features.items() if present)
    text = (
        f"Searched {len(situations):,} situation{'s' * (len(situations) > 1)} with {crowds} forecasters, "
        f"{sampler.ahead} question{'s' * (sampler.ahead > 1)} ahead{included and f' ({included})'}, "
        f"by exact expectation over outcomes{' and draws' * tested.enumerates_draws}."
    )
    if others and not linked and tested.settings.learner_type.assumes_independence:
        text += " Its guarantee assumes independence, so correlated beliefs are searched only on request."
    return text
