"""Giving, revising and withdrawing forecasts."""

import secrets
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from truthcast.errors import InputError
from truthcast.ledger.admission.forecasting import to_be_sealed
from truthcast.ledger.entries import Fields, seal
from truthcast.ledger.kinds import forecast_field, forecast_in
from truthcast.ledger.protocol import admit
from truthcast.ledger.state import State
from truthcast.server.actions.writing import retry
from truthcast.server.service import Call
from truthcast.server.store import Row
from truthcast.server.writer import Answer, Turn


class SentForecast(NamedTuple):
    question: str
    forecast: Any
    """As the question's kind reads it. None withdraws."""
    reason: str = ""
    field: str | None = None
    """What an API call named it, so that chances are never taken for values, or values for chances."""


class Saved(NamedTuple):
    question: str
    status: Literal["saved", "unchanged", "refused"]
    message: str = ""
    """Why it was refused."""
    row: Row | None = None
    """The entry that now stands, if there is one and the submission was not refused."""


async def submit(call: Call, submissions: Sequence[SentForecast]) -> list[Row]:
    """Record all of the forecasts or none. What stands already repeats its receipt."""
    member, hidden = _begin(call, submissions), {one.question: _hidden(call.state, one) for one in submissions}

    def stage(turn: Turn) -> Answer:
        if len(hidden) > 1:  # refusing before any is staged spares the writer a rollback
            for question, said in hidden.items():
                if not _repeated(turn.state, question, member, said):
                    admit(turn.state, turn.time, *_drafted(turn.state, question, member, said)[:2])
        return [_stand(turn, question, member, said) for question, said in hidden.items()]

    request = {name: said and (said if "reason" in said else forecast_in(said)) for name, said in hidden.items()}
    actor = f"{call.state.id} {call.state.roster[member - 1].invited_as}"
    return await call.service.writer.write(call.state.id, stage, retry(call, request, actor))


async def submit_each(call: Call, submissions: Sequence[SentForecast]) -> list[Saved]:
    """Record each forecast that can be, so that a bad or late one holds up no other.

    It takes no idempotency key: each result says what is true of the ledger now.
    """
    member, results = _begin(call, submissions), list[Saved]()

    def stage(turn: Turn) -> Answer:
        answer = []
        for one in submissions:
            try:
                standing = _stand_if_needed(turn, member, one)
            except InputError as error:
                results.append(Saved(one.question, "refused", str(error)))
                continue
            results.append(Saved(one.question, "saved" if isinstance(standing, Row) else "unchanged"))
            answer += [standing] if standing else []
        return answer

    rows = {row.question: row for row in await call.service.writer.write(call.state.id, stage)}
    return [result._replace(row=rows.get(result.question)) for result in results]


def _stand_if_needed(turn: Turn, member: int, submission: SentForecast) -> Row | int | None:
    """None if it withdraws from an open question that they have never answered."""
    asked, said = turn.state.question(submission.question), _hidden(turn.state, submission)
    if said is None and asked.closed_at is None and member not in asked.standing:
        return None
    return _stand(turn, asked.id, member, said)


def _begin(call: Call, submissions: Sequence[SentForecast]) -> int:
    """Returns the forecaster's id, since their name could change before the request has its turn."""
    if len({one.question for one in submissions}) < len(submissions):
        raise InputError("A question appears twice. Give each once.")
    if len(submissions) > 1:
        call.charge(len(submissions) - 1)
    assert call.member is not None
    return call.member.id


def _hidden(state: State, submission: SentForecast) -> Fields | None:
    question = state.question(submission.question)
    if submission.forecast is None:
        return None
    if submission.field not in (None, wanted := forecast_field(question.kind)):
        asked_for = "chances" if wanted == "probability" else "values"
        raise InputError(f"{question.quoted} asks for {asked_for}. Send them as `{wanted}`.")
    return to_be_sealed(question, submission.forecast, submission.reason)


def _stand(turn: Turn, question: str, member: int, said: Fields | None) -> Row | int:
    if earlier := _repeated(turn.state, question, member, said):
        return earlier
    kind, fields, revealed = _drafted(turn.state, question, member, said)
    return turn.append(kind, fields, revealed=revealed)


def _repeated(state: State, question: str, member: int, said: Fields | None) -> int | None:
    standing, wanted = state.question(question).standing.get(member), said or {}
    same = standing and (standing.forecast, standing.reason) == (forecast_in(wanted), wanted.get("reason", ""))
    return standing.n if standing and same else None


def _drafted(state: State, question: str, member: int, said: Fields | None) -> tuple[str, Fields, Fields | None]:
    fields = {"question": question, "forecaster": state.roster[member - 1].name}
    if said is None:
        return "withdraw", fields, None
    revealed = said | {"salt": secrets.token_hex(16)}
    return "forecast", fields | {"seal": seal(revealed)}, revealed
