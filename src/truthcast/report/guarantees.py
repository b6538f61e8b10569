"""What is and is not guaranteed for one run, in plain words. Whatever is not known to hold is not promised."""

from typing import Literal, NamedTuple

from truthcast.pools.guard import allowance
from truthcast.report.method import Method

Status = Literal["holds", "conditional", "not promised"]
CONVEX_RULES = ("brier", "log")


class Guarantee(NamedTuple):
    topic: str
    status: Status
    claim: str
    detail: str


def guarantees(method: Method) -> list[Guarantee]:
    parts = (_honesty, _next_weight, _timing, _drift, _look_ahead, _regret, _correction, _strategy)
    return [guarantee for part in parts if (guarantee := part(method))]


def _honesty(method: Method) -> Guarantee:
    name, claim = method.learner_name, "Honesty pays on each question"
    if name == "own":
        detail = "The weights come from the organiser's own learner, of which this report knows nothing."
        return Guarantee("honesty", "not promised", claim, detail)
    if name == "equal":
        detail = "Weights ignore the forecasts, so nothing is gained by lying, and nothing by telling the truth."
        return Guarantee("honesty", "not promised", claim, detail)
    if not method.learner.guarantee.truthful:
        detail = f"Under {name}, a forecaster can sometimes gain weight by reporting what they do not believe."
        return Guarantee("honesty", "not promised", claim, detail)
    detail, conditions = _why_honesty_pays(method)
    if method.rule == "own":
        conditions.append("This needs the organiser's own rule to be proper, which has not been checked here.")
    return Guarantee("honesty", "conditional" if conditions else "holds", claim, " ".join([detail, *conditions]))


def _why_honesty_pays(method: Method) -> tuple[str, list[str]]:
    """The reason, and the conditions that it needs beyond those listed separately."""
    if method.learner.bandit:
        return "On average over who is drawn to be heard, an honest forecast earns the most.", [
            f"For {method.learner_name} this has been checked numerically, with one question at a time."
        ]
    if method.result.over_time:
        return "Each moment is scored among the forecasts then standing, which favours one's current belief.", [
            "This takes for granted that forecasters can update whenever their belief changes. "
            "It does not cover the choice of when to enter or withdraw."
        ]
    if method.learner_name == "elf":
        return "Each question gives one point by lottery, and an honest forecast has the best chance of it.", []
    return (
        "Each question is a wager whose stakes are fixed before its outcome is known. Whatever the others report, "
        "a forecaster gets the highest expected payout from it by reporting what they believe."
    ), []


def _rewards_honesty(method: Method) -> bool:
    return _honesty(method).status != "not promised"


def _next_weight(method: Method) -> Guarantee | None:
    if not _rewards_honesty(method):
        return None
    claim, overlap = "Honesty earns the highest next weight", method.overlap
    status: Status = _honesty(method).status
    if overlap is None:
        status, detail = "conditional", "Only where each question resolves before anything is staked on the next."
    elif overlap > 1:
        status = "not promised"
        detail = (
            f"Questions overlapped: up to {overlap:,} awaited their outcomes together. The promise above is about "
            "each question's own payout, and not about weight after others have settled in between."
        )
    else:
        detail = (
            "No two questions had stakes on them at once, so an honest forecast also gives the highest expected "
            "weight just after each resolves."
        )
    if method.learner_name == "elf":
        status = "conditional"
        detail = (
            "Also for someone who looks many questions ahead, but only if their beliefs about different questions "
            "are independent, and their rivals do not react to earlier outcomes."
        )
    return Guarantee("next weight", status, claim, detail)


def _timing(method: Method) -> Guarantee | None:
    if not _rewards_honesty(method):
        return None
    claim = "An early close cannot be exploited"
    if method.result.over_time:
        detail = (
            "Scoring is spread over a window scheduled in advance, and time after an early resolution pays nothing, "
            "so there is no gain in claiming certainty in the hope of an early close."
        )
        return Guarantee("timing", "holds", claim, detail)
    detail = (
        "Only last forecasts were scored, which is honest only if no question's close depended on its outcome. "
        "If a question closes as soon as its event happens, it pays to say 100% until the last day."
    )
    return Guarantee("timing", "conditional", claim, detail)


def _drift(method: Method) -> Guarantee | None:
    if not _rewards_honesty(method):
        return None
    claim, drift = "Nobody gains by steering the outcome", method.result.settings.drift
    detail = "Only if forecasts, and the published consensus, have no effect on what happens. No correction was made."
    if drift:
        detail = (
            f"Weights were corrected for outcomes that move {100 * drift:g}% of the way towards the published "
            "probability. That restores honesty only if the figure is right. Losses and skill are shown uncorrected."
        )
    return Guarantee("drift", "conditional", claim, detail)


def _look_ahead(method: Method) -> Guarantee:
    claim, panel = "The consensus uses no hindsight", method.result.panel
    if panel is not None and panel.calendar is None:
        detail = (
            "Each consensus uses only the outcomes of questions before it in turn. No resolution dates were given, "
            "so this needs those outcomes really to have been known by then."
        )
        return Guarantee("look-ahead", "conditional", claim, detail)
    detail = "Each consensus uses only outcomes resolved before its question closed, going by the dates given."
    calendar = panel.calendar if panel is not None and method.result.over_time else None
    if panel is not None and calendar and (calendar.closed == calendar.resolved)[panel.outcomes >= 0].all():
        condition = "Every outcome is dated at its question's close, so this needs it really to have been known then."
        return Guarantee("look-ahead", "conditional", claim, f"{detail} {condition}")
    return Guarantee("look-ahead", "holds", claim, detail)


def _regret(method: Method) -> Guarantee:
    claim = "The consensus keeps up with every forecaster"
    if obstacle := _no_bound(method):
        return Guarantee("regret", "not promised", claim, f"No bound on regret is claimed {obstacle}.")
    bound = "ln K / η + Σ η r²".replace(" ", "\xa0")
    growth = "by an amount that grows no faster than the square root of the number of questions"
    if method.rate not in ("steady", "auto", "paper"):
        growth = "by a bounded amount, though at a fixed rate the bound can grow in step with the number of questions"
    ends = {"follow": ", on average over the draws", "calibrated": ", plus the allowance below"}.get(method.pool, "")
    detail = (
        f"Whatever the outcomes, it can trail a forecaster in total loss, on the questions they answered, only "
        f"{growth}. The bound is {bound}{ends}, for K forecasters, the rate η (in the first term, its last value) "
        f"and their advantage r on each question."
    )
    conditions = []
    if method.overlap is None:
        conditions.append("Only if questions take turns and count alike.")
    if method.pool == "calibrated" and method.has_skips:
        conditions.append("Only against a forecaster who answered everything: the allowance is over all questions.")
    return Guarantee("regret", "conditional" if conditions else "holds", claim, " ".join([*conditions, detail]))


def _no_bound(method: Method) -> str | None:
    result = method.result
    obstacles = {
        "for this learner": method.learner_name != "wsu",
        "when questions overlap, as they did here": (method.overlap or 1) > 1,
        "when forecasts are scored over time": result.over_time,
        "under the correction for drift": result.settings.drift > 0,
        "when questions count unequally": method.is_weighted,
        "for the calibrated pool except under the Brier rule": method.pool == "calibrated" and method.rule != "brier",
        "for a weighted mean under a rule not known to be convex": (
            method.pool == "linear" and method.rule not in CONVEX_RULES
        ),
    }
    return next((obstacle for obstacle, applies in obstacles.items() if applies), None)


def _correction(method: Method) -> Guarantee | None:
    if method.pool != "calibrated":
        return None
    scored, overlap = method.result.summary["questions"], method.overlap
    most = "a small allowance" if overlap is None else f"an allowance of {allowance(scored, overlap):.2f}"
    detail = (
        f"Whatever the outcomes, the consensus's total Brier loss exceeds that of the uncorrected weighted mean by "
        f"at most {most}. The correction has no effect on anyone's weight."
    )
    return Guarantee("correction", "holds", "Correcting the crowd cannot cost much", detail)


def _strategy(method: Method) -> Guarantee:
    planning = "" if method.learner_name == "elf" else "plans many questions ahead, "
    detail = (
        f"Nothing here covers someone who {planning}plays for rank, seeks or avoids risk, colludes, or holds several "
        "accounts. Paying by this leaderboard invites such play; truthcast's prize command has truthful ways to pay."
    )
    return Guarantee("strategy", "not promised", "Honesty is the way to come first", detail)
