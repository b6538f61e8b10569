"""Search made-up situations: those that a mechanism's promise covers, and then the cases that it leaves out."""

from collections.abc import Sequence
from dataclasses import replace

from truthcast.errors import InputError
from truthcast.questions.kinds import Kind, YesNo, kind_of
from truthcast.studies.check.hunt import Found, Hunt, Progress
from truthcast.studies.check.limits import LIMITS
from truthcast.studies.check.payoffs import PayPayoff, ScorePayoff, WeightPayoff
from truthcast.studies.check.pins import HIGH, LEVELS, LOW, Pins, whole
from truthcast.studies.check.situations.base import Situation
from truthcast.studies.check.verdict import Verdict

BUDGET = 600
"""A default search stops once one report on each line of its situations plays this many questions in all."""
SIZES, MOST_QUESTIONS, MOST_IN_A_SMALL_CONTEST = (1, 2, 3), 4, 7
EVERY_KIND = (
    YesNo(),
    kind_of(options=range(3)),
    kind_of(levels=LEVELS, low=LOW, high=HIGH),
    kind_of(options=range(3), ordered=True),
)


def search(hunt: Hunt, pins: Pins, shipped: bool, count: int | None, seed: int, progress: Progress | None) -> Verdict:
    """`shipped` says that no part is the user's own code, which might expect only yes/no questions."""
    payoff = hunt.payoff
    kinds = [kind for kind in EVERY_KIND if payoff.refusal(kind) is None] if shipped else EVERY_KIND[:1]
    if isinstance(payoff, WeightPayoff):
        situations = list(hunt.affordable(pins.sampler(payoff, kinds).situations(seed), count, BUDGET))
        found = list(hunt.survey(situations, progress))
        return hunt.verdict(found, left_out=len(situations) - len(found))
    return _by_size(hunt, pins, kinds, count, seed, progress)


def _by_size(
    hunt: Hunt, pins: Pins, kinds: Sequence[Kind], count: int | None, seed: int, progress: Progress | None
) -> Verdict:
    """Score and pay count every question alike. The fewest questions on which a lie pays make the clearest example."""
    if pins.ahead not in (None, 1):
        raise InputError("Looking ahead is for weights: score and pay count every question. Give questions instead.")
    later = 0 if pins.then is None else len(pins.sampler(hunt.payoff, kinds, 1).then)
    fewest = max(1 + later, 2 if pins.beliefs in ("correlated", "grouped") else 1)
    questions = whole("questions", pins.questions, fewest, max(MOST_QUESTIONS, fewest))
    alone = pins.timing or pins.decision
    # Under a response, one question shows the lie and the remedy without the small effects of playing several.
    one_size = questions or later or hunt.payoff.tested.response
    sizes = [1] if alone else [questions or fewest] if one_size else [n for n in SIZES if n >= fewest]
    budget = BUDGET // (2 * len(sizes)) if isinstance(hunt.payoff, ScorePayoff) else BUDGET // len(sizes)
    found: list[Found] = []
    for size in sizes:
        situations = list(hunt.affordable(pins.sampler(hunt.payoff, kinds, size).situations(seed), count, budget))
        _require_exact(hunt, situations[0], size)
        found += hunt.survey(situations, progress)
        if any(each.gain for each in found):
            break
    return hunt.verdict(found)


def measure_case(hunt: Hunt, case: str, pins: Pins) -> Verdict:
    limit = pins.limit(case, hunt.payoff)
    if hunt.payoff.tested.response is not None:
        raise InputError("A case is measured with outcomes that the forecasts do not move. Leave out the response.")
    hunt = replace(hunt, over_time=limit.over_time)
    (situation,) = hunt.affordable([limit.situation()], 1, 0)
    _require_exact(hunt, situation, limit.questions)
    return replace(hunt.measure(situation), checked=limit.described())


def with_limits(hunt: Hunt, verdict: Verdict) -> Verdict:
    """Measure the standard examples, unless plain situations have already shown that honesty does not pay."""
    payoff = hunt.payoff
    if payoff.needs_small_contests or not (verdict.truthful or verdict.nearly_truthful):
        return verdict
    cases = (case for case, limit in LIMITS.items() if payoff.result in limit.results)
    return replace(verdict, limits={case: measure_case(hunt, case, Pins()) for case in cases})


def _require_exact(hunt: Hunt, situation: Situation, questions: int) -> None:
    """Sampled weights are caught by changing the seed. A prize's sampled chances have no seed to change."""
    payoff, largest = hunt.payoff, max(situation.forecasters, questions)
    if isinstance(payoff, PayPayoff) and largest > MOST_IN_A_SMALL_CONTEST and payoff.needs_small_contests:
        raise InputError(
            f"The chances under {payoff.terms.method.name} are exact only in small contests. "
            f"Use at most {MOST_IN_A_SMALL_CONTEST} forecasters and questions."
        )
