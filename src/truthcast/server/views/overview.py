"""Tournaments and their forecasters."""

from collections import Counter

from truthcast.contest.live.payouts import prize_document
from truthcast.ledger.entries import Fields
from truthcast.ledger.state import State
from truthcast.server.service import Call


def tournaments(call: Call) -> list[Fields]:
    states = [contest.state for contest in call.service.registry.contests.values()]
    states.sort(key=lambda state: -state.time)
    return [tournament(state, call.viewer.name_in(state.id)) for state in states if call.viewer.may_read(state)]


def tournament(state: State, forecaster: str | None) -> Fields:
    return {
        "id": state.id,
        "name": state.rules["name"],
        "scoring": state.scoring,
        "sealed": state.rules["sealed"],
        "organiser_sees_consensus": state.rules.get("organiser_sees_consensus", False),
        "prize": prize_document(state.rules, state.prize),
        "published": state.published,
        "finalised": state.prize is not None,
        "questions": len(state.questions),
        "open": len(state.open),
        "waiting": len(state.questions) - len(state.open) - state.settled,
        "decisions": len(state.decisions),
        "forecasters": len(state.members),
        "entries": state.length,
        "head": state.head,
        "you": forecaster,
    }


def forecasters(call: Call) -> list[Fields]:
    standing = (item for question in call.state.open.values() for item in question.standing.items())
    answered = Counter(member for member, latest in standing if not latest.withdrawn)
    return [
        {
            "id": member.id,
            "name": member.name,
            "revoked": member.revoked,
            "excluded": member.excluded,
            "former_names": member.names[:-1],
            "answered": answered[member.id],
        }
        for member in call.state.roster
    ]
