"""What is and is not guaranteed for one result, in plain words. Whatever is not known to hold is not promised.

Each learner, rule, pool and prize declares its own promise. This file only checks the conditions against the result.
"""

from typing import Literal, NamedTuple

import numpy as np

from truthcast._runtime.wording import counted
from truthcast.contest.notes import closed_by_outcome
from truthcast.learners.balances import TAKING_TURNS
from truthcast.questions.losses import NUMBERS
from truthcast.questions.panel import NO_CODE
from truthcast.report.circumstances import Circumstances
from truthcast.scoring.guarantees import Guarantee
from truthcast.scoring.rules import Brier, as_rule

Status = Literal["holds", "conditional", "not promised"]
_OWN_RULE = "This needs the organiser's own rule to be proper, which has not been checked here."


class Assurance(NamedTuple):
    topic: str
    status: Status
    claim: str
    detail: str


def guarantees(run: Circumstances) -> list[Assurance]:
    parts = (
        _honesty, _rank, _pay, _next_weight, _ranges, _decisions, _timing, _drift,
        _look_ahead, _regret, _correction, _strategy,
    )  # fmt: skip
    return [assurance for part in parts if (assurance := part(run))]


def _promised(topic: str, claim: str, promise: str, conditions: list[str]) -> Assurance:
    return Assurance(topic, "conditional" if conditions else "holds", claim, " ".join([promise, *conditions]))


def _on_the_loss(run: Circumstances) -> list[str]:
    """What must be said wherever honesty is promised, if the loss is not known to be proper on every question."""
    conditions = [] if run.of_rule("proper") else [_OWN_RULE]
    return conditions + ["Where no range was declared this is not exact: see below."] * bool(run.undeclared_ranges)


def _honesty(run: Circumstances) -> Assurance:
    claim = "Honesty earns the highest score"
    if not run.result.has_scores:
        return Assurance("honesty", "not promised", claim, "This result has no scores. Its rank goes by weight.")
    belief = "what they believe at each moment" if run.result.over_time else "what they believe"
    promise = (
        f"Whatever the others say, and however the questions are related, a forecaster gets the highest expected "
        f"score from each answer by reporting {belief}. A skip scores 0."
    )
    return _promised("honesty", claim, promise, _on_the_loss(run))


def _rank(run: Circumstances) -> Assurance | None:
    if run.rank_by == "score":
        return None
    detail = (
        f"This leaderboard is ranked by {run.rank_by}, so the promise about score does not cover its order. A mean, "
        "such as skill or mean loss, can be raised by choosing which questions to answer."
    )
    if run.rank_by == "weight":
        detail = "This leaderboard is ranked by weight. Only the weight just after each question is promised, below."
    return Assurance("rank", "not promised", "Honesty earns the most of what sets the rank", detail)


def _pay(run: Circumstances) -> Assurance | None:
    if run.prize is None:
        return None
    terms, claim = run.prize.terms, "Honesty earns the most pay"
    promise, declared = terms.method.promise(terms.rate), terms.method.guarantee
    if terms.method.any_score:
        return Assurance("prize", "not promised", claim, promise)
    conditions = [*declared.conditions, *filter(None, [declared.measured])]
    if terms.rule is not None and not terms.rule.proper:
        conditions.append(_OWN_RULE)
    return _promised("prize", claim if declared.truthful else f"{claim}, or nearly", promise, conditions)


def _next_weight(run: Circumstances) -> Assurance:
    declared: Guarantee = run.of_learner("guarantee")
    claim, conditions = "Honesty earns the highest next weight", []
    if not declared.truthful:
        return Assurance("next weight", "not promised", claim, declared.promise)
    for condition in declared.conditions:
        conditions += _on_taking_turns(run, declared.measured) if condition == TAKING_TURNS else [condition]
    if run.learner_is_the_organisers:
        conditions.append("The organiser's own learner declares this, and it has not been checked here.")
    return _promised("next weight", claim, declared.promise, conditions + _on_the_loss(run))


def _on_taking_turns(run: Circumstances, measured: str) -> list[str]:
    if run.took_turns:
        return []
    here = "Nothing here shows whether they did." if run.took_turns is None else "Here they overlapped."
    stakes = ["Weights set neither rank nor pay."] * (run.rank_by != "weight")
    exact = "This is exact when questions take turns, each resolving before the next is answered, and otherwise nearly."
    return [exact, here, *filter(None, [measured]), *stakes]


def _ranges(run: Circumstances) -> Assurance | None:
    if NUMBERS not in run.forms:
        return None
    claim = "No forecast can change the scale that it is scored on"
    if not run.undeclared_ranges:
        return Assurance("ranges", "holds", claim, "Every number that was scored had its range declared in advance.")
    taken = " and ".join(f"{words} for {counted(count, 'question')}" for words, count in run.undeclared_ranges.items())
    detail = (
        f"A miss is measured against the question's range. Where none was declared, one was taken from {taken}, so "
        "someone who can guess the others' forecasts can narrow it to raise the stakes. In a search, that added up "
        "to 0.07 to the score on one question among 3 forecasters giving quantiles, and 0.007 among 10 (with "
        "single guesses, 0.11 and 0.045). Declaring a low and a high end makes honesty exact, and a prize needs them."
    )
    return Assurance("ranges", "not promised", claim, detail)


def _decisions(run: Circumstances) -> Assurance | None:
    panel = run.result.panel
    if panel is None or panel.decisions is None:
        return None
    promise = (
        "On a decision, only the action taken is scored. If the action was drawn, its question is scaled down so "
        "that every action counts alike on average, whatever anyone says."
    )
    conditions = ["This needs the draw to have used the stated chances, or the forecasts to have stayed sealed."]
    if panel.importance is not None:
        taken = (panel.decisions != NO_CODE) & (panel.outcomes >= 0)
        if outright := int(np.count_nonzero(taken & (panel.importance == 0))):
            conditions.append(
                f"Where the forecasts chose the action outright ({counted(outright, 'decision')}), nothing makes "
                "them honest, so they move no score, weight or pay."
            )
    return _promised("decisions", "Nobody gains by talking down a plan", promise, conditions)


def _timing(run: Circumstances) -> Assurance:
    claim, panel = "An early close cannot be exploited", run.result.panel
    if run.result.over_time:
        detail = (
            "Scoring is spread over a window scheduled in advance, and time after an early resolution pays nothing, "
            "so there is no gain in claiming certainty in the hope of an early close."
        )
        return Assurance("timing", "holds", claim, detail)
    detail = (
        "Only last forecasts were scored, which is honest only if no question's close depended on its outcome. "
        "If a question closes as soon as its event happens, it pays to say 100% until the last day."
    )
    if panel is not None and (count := closed_by_outcome(panel)):
        detail += f" Here, {counted(count, 'question')} took forecasts until the outcome was known."
    return Assurance("timing", "conditional", claim, detail)


def _drift(run: Circumstances) -> Assurance:
    drift = run.result.settings.drift
    detail = "Only if forecasts, and the published consensus, have no effect on what happens."
    if drift:
        detail = (
            f"Scores and weights were corrected for outcomes that move {100 * drift:g}% of the way towards the "
            "published chance. That restores honesty only if the figure is right. Losses and skill are shown "
            f"uncorrected{', and numbers and dates are not corrected at all' * (NUMBERS in run.forms)}."
        )
    if run.prize is not None and (paid := run.prize.terms.drift) != drift:
        detail += f" Pay was corrected for a drift of {100 * paid:g}%." if paid else " Pay was not corrected."
    elif run.prize is not None and drift:
        detail += " Pay was corrected in the same way."
    return Assurance("drift", "conditional", "Nobody gains by steering the outcome", detail)


def _look_ahead(run: Circumstances) -> Assurance:
    claim, panel = "The consensus uses no hindsight", run.result.panel
    if panel is not None and panel.calendar is None:
        promise = "Each consensus uses only the outcomes of questions before it in turn."
        condition = "No resolution dates were given, so this needs those outcomes really to have been known by then."
        return _promised("look-ahead", claim, promise, [condition])
    promise = "Each consensus uses only outcomes resolved before its question closed, going by the dates given."
    conditions = []
    if panel is not None and panel.calendar and run.result.over_time:
        at_the_close = (panel.calendar.closed == panel.calendar.resolved)[panel.outcomes >= 0]
        if len(at_the_close) and at_the_close.all():
            conditions = ["Every outcome is dated at its question's close, so it must really have been known then."]
    return _promised("look-ahead", claim, promise, conditions)


def _regret(run: Circumstances) -> Assurance:
    claim, result = "The weighted mean keeps up with every forecaster", run.result
    declared: Guarantee | None = run.of_learner("regret")
    needs_convexity = not run.pool.draws
    obstacles = {
        "when questions overlap, as they did here": run.took_turns is False,
        "when forecasts are scored over time": result.over_time,
        "under the correction for drift": result.settings.drift > 0,
        "when questions count unequally": run.is_weighted,
        "under a rule that is not known to be convex": needs_convexity and not run.of_rule("convex"),
        "on numbers, where one wild answer can ruin a mean": needs_convexity and NUMBERS in run.forms,
    }
    obstacle = next((words for words, applies in obstacles.items() if applies), None)
    if declared is None or obstacle:
        reason = obstacle if declared else "for this learner"
        return Assurance("regret", "not promised", claim, f"No bound on regret is claimed {reason}.")
    conditions = [*declared.conditions, *["Only if questions take turns and count alike."] * (run.took_turns is None)]
    drawn = " Here a forecaster is drawn by weight, and the bound is on the expected loss." * run.pool.draws
    return _promised("regret", claim, declared.promise + drawn, conditions)


def _correction(run: Circumstances) -> Assurance:
    """Every pool's promise is stated for Brier's loss on chances. Its conditions concern other losses."""
    declared = run.pool.guarantee
    as_stated = type(as_rule(run.result.settings.rule)) is Brier and NUMBERS not in run.forms
    conditions = [] if as_stated else list(declared.conditions)
    return _promised("correction", "The consensus cannot stray far from the crowd", declared.promise, conditions)


def _strategy(run: Circumstances) -> Assurance:
    detail = (
        "Nothing here covers someone who plays for rank, seeks or avoids risk, colludes, or holds several accounts."
    )
    if run.prize is None:
        detail += " Paying by rank invites such play. truthcast's prize command has better ways to pay."
    return Assurance("strategy", "not promised", "Honesty is the way to come first", detail)
