"""Questions and decisions, with as much of their forecasts as the viewer may see."""

import asyncio
from collections.abc import Sequence

from truthcast.ledger.admission import deciding
from truthcast.ledger.entries import Entry, Fields, timestamp
from truthcast.ledger.kinds import forecast_in
from truthcast.ledger.records import LedgerDecision, LedgerQuestion
from truthcast.ledger.text import folded
from truthcast.prizes.actions import action_chances, check_explore
from truthcast.scoring.over_time import CLOSING_SHARE
from truthcast.server.limits import Refused
from truthcast.server.service import Call

_NO_KIND = {"options": None, "ordered": False, "levels": None, "low": None, "high": None, "log": False, "date": False}


async def questions(call: Call, chosen: Sequence[LedgerQuestion]) -> list[Fields]:
    documents = {question.id: _question(call, question) for question in chosen}
    closed = [question.id for question in chosen if question.closed_at is not None]
    if shown := [question for question in chosen if _may_see_consensus(call, question)]:
        names = [question.id for question in shown]
        found = await call.contest.scores.read(lambda standings: list(map(standings.tournament.consensus, names)))
        for question, consensus in zip(shown, found, strict=True):
            documents[question.id] |= {"consensus": consensus, "consensus_text": question.forecast_text(consensus)}
    if closed and call.member:  # the state keeps forecasts only while their question is open
        asked = {question.id: question for question in chosen}
        for row in await asyncio.to_thread(call.service.store.last_of, call.state.id, call.member.invited_as, closed):
            documents[str(row.question)] |= _yours_in(asked[str(row.question)], row.entry())
    return list(documents.values())


async def last_forecasts(call: Call) -> list[Fields]:
    """Everyone's standing forecast on the question, once it is no longer sealed."""
    state, question = call.state, call.question
    if state.is_sealed(question.id):
        until = "the action is taken" if state.is_blind(question.id) else "it closes"
        raise Refused(403, f"Forecasts on this question are sealed until {until}.")
    rows = await asyncio.to_thread(call.service.store.latest, state.id, question.id, state.length)
    found = [
        {
            "forecaster": (member := state.spellings[folded(str(row.forecaster))]).name,
            "probability": forecast_in(said),
            "text": question.forecast_text(forecast_in(said)),
            "reason": said.get("reason", ""),
            "time": timestamp(entry.time),
            "excluded": member.excluded is not None,
        }
        for row in rows
        if (said := (entry := row.entry()).revealed)
    ]
    return sorted(found, key=lambda forecast: forecast["forecaster"])


def missing(call: Call, question: LedgerQuestion) -> list[str]:
    """Those who could answer an open question, and have no forecast standing on it."""
    answered = {member for member, latest in question.standing.items() if not latest.withdrawn}
    able = (member for member in call.state.roster if not member.revoked and member.excluded is None)
    return [member.name for member in able if member.id not in answered and question.closed_at is None]


def worth_if_closed_now(call: Call, question: LedgerQuestion) -> float:
    """How much of a full question it counts for, if it closes now or as it did close, and its schedule stays."""
    ended = call.now if question.closed_at is None else question.closed_at
    if not call.state.over_time or ended >= question.closes_at:
        return 1.0
    return (1 - CLOSING_SHARE) * (ended - question.opened_at) / (question.closes_at - question.opened_at)


async def decisions(call: Call) -> list[Fields]:
    """Each decision with its actions side by side."""
    state = call.state
    asked = [one for one in state.decisions.values() if set(one.branches.values()) <= state.questions.keys()]
    branches = [state.questions[branch] for decision in asked for branch in decision.branches.values()]
    documents = {document["id"]: document for document in await questions(call, branches)}
    return [_decision(call, decision, documents) for decision in asked]


def decision_price(actions: int, explore: float) -> Fields:
    """What drawing the action costs: how often the favourite is passed over, and how much each branch counts."""
    check_explore(explore, actions)
    return {"worse_plan": explore * (actions - 1), "counts": explore}


def _may_see_consensus(call: Call, question: LedgerQuestion) -> bool:
    state = call.state
    privileged = call.viewer.organiser and state.rules.get("organiser_sees_consensus", False)
    return not state.is_sealed(question.id) or (privileged and not state.is_blind(question.id))


def _question(call: Call, question: LedgerQuestion) -> Fields:
    own = question.standing.get(call.member.id) if call.member else None
    decision = call.state.decisions.get(question.decision or "")
    times = {
        "opened_at": question.opened_at,
        "closes_at": question.closes_at,
        "expected_at": question.expected_at,
        "closed_at": question.closed_at,
        "resolved_at": question.settled_at,
    }
    return {
        "id": question.id,
        "title": question.title,
        "details": question.details,
        "kind": question.kind.name,
        **(_NO_KIND | question.kind.to_dict()),
        "weight": question.weight,
        "group": question.group,
        "series": question.series,
        "decision": question.decision,
        "action": decision and decision.action_of(question.id),
        "status": question.status,
        **{name: None if time is None else timestamp(time) for name, time in times.items()},
        "outcome": question.outcome,
        "outcome_text": question.outcome_text(question.outcome),
        "published": question.published,
        "corrected": len(question.verdicts) > 1,
        "edited": question.edited,
        "forecasters": question.forecasters,
        "sealed": call.state.is_sealed(question.id),
        "consensus": None,
        "consensus_text": None,
        **(_yours(question, own.forecast, own.reason, own.time, own.n) if own else _yours(question)),
    }


def _yours_in(question: LedgerQuestion, entry: Entry) -> Fields:
    revealed = entry.revealed or {}
    return _yours(question, forecast_in(revealed), revealed.get("reason", ""), entry.time, entry.n)


def _yours(
    question: LedgerQuestion, forecast: object = None, reason: str = "", time: int | None = None, n: int | None = None
) -> Fields:
    return {
        "yours": forecast,
        "yours_text": question.forecast_text(forecast),
        "your_reason": reason,
        "your_time": None if time is None else timestamp(time),
        "your_entry": n,
    }


def _decision(call: Call, decision: LedgerDecision, documents: dict[str, Fields]) -> Fields:
    branches = {action: documents[branch] for action, branch in decision.branches.items()}
    first, decided = call.state.questions[next(iter(decision.branches.values()))], decision.decided or {}
    merits = decided.get("consensus") or {
        action: deciding.merit(first.kind, decision.better, branch["consensus"]) for action, branch in branches.items()
    }
    known = any(merit is not None for merit in merits.values())
    higher, chances = deciding.favours_higher(call.state, decision), decided.get("chances", {})
    if known and decision.explore and not chances:
        chances = action_chances(merits, higher_is_better=higher, explore=decision.explore)
    best = (max if higher else min)((merit for merit in merits.values() if merit is not None), default=None)
    return {
        "id": decision.id,
        "title": decision.title,
        "better": decision.better,
        "choice": decision.choice,
        "explore": decision.explore,
        "status": "decided" if decided else "annulled" if decision.called_off else first.status,
        "closes_at": timestamp(first.closes_at),
        "taken": decided.get("action"),
        "counts": {"drawn": decision.explore, "sealed": 1, "outright": 0}[decision.choice],
        "seed_commitment": decision.seed_commitment,
        "seed": decided.get("seed"),
        "branches": [
            {"action": action, "chance": chances.get(action), "favourite": known and merits[action] == best}
            | {"question": branch}
            for action, branch in branches.items()
        ],
    }
