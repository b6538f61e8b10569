"""What a stream may be told and when, and how each event is taken in. A refusal leaves the stream as it was."""

from collections.abc import Iterable, Mapping
from typing import Any

from truthcast.contest.stream.questions import UnsettledQuestion, checked_name, checked_newcomers, checked_window
from truthcast.contest.stream.state import StreamState
from truthcast.errors import InputError
from truthcast.questions.kinds import YesNo, kind_shown_by
from truthcast.questions.panel import ANNULLED, UNRESOLVED, Label
from truthcast.questions.times import NEVER, Moment, is_on_time, microseconds

YES_NO = YesNo()


def timing_with(stream: StreamState, question: Label, has_window: bool) -> bool:
    """Whether forecasts are scored over time, once this question has been asked."""
    could_average = has_window and stream.engine.settings.learner_type.over_time
    if could_average and stream.over_time is False and stream.timing == "auto":
        raise InputError(
            f"{question!r} could be scored over time, but earlier questions could not. Give every question "
            'opened_at and scheduled_close_at, or make the tournament with timing="final".'
        )
    return could_average if stream.over_time is None else stream.over_time


def unsettled(stream: StreamState, question: Label) -> UnsettledQuestion:
    asked = stream.unsettled.get(question)
    if asked is None or asked.outcome != UNRESOLVED:
        state = "has been settled already" if question in stream.questions else "has not been asked"
        raise InputError(f"The question {question!r} {state}.")
    return asked


def asked_or_draft(stream: StreamState, question: Label, forecast: object) -> UnsettledQuestion:
    """The question, or a draft of it that `take` adds once the forecast is accepted."""
    if question in stream.questions:
        return unsettled(stream, question)
    name = checked_name(question, "question")
    if stream.over_time:
        checked_window(name, True, None, None, None)
    return UnsettledQuestion(name, YES_NO if type(forecast) is float else kind_shown_by(forecast))


def take(stream: StreamState, question: UnsettledQuestion, forecasts: Mapping[Label, Any], time: Moment | None) -> None:
    known = stream.engine.codes.keys()
    newcomers = () if forecasts.keys() <= known else checked_newcomers(forecasts.keys() - known, known)
    now = time_while_open(stream, question, time)
    if newcomers:
        stream.engine.admit(newcomers)
        stream.changed()
    if question.name not in stream.questions:
        stream.add(question)
        stream.over_time = False
    question.standing.update(forecasts)
    if now > -NEVER:
        question.times.update(dict.fromkeys(forecasts, now))
    if stream.over_time:
        question.revisions += [(forecaster, now, forecast) for forecaster, forecast in forecasts.items()]


def time_of(stream: StreamState, time: Moment | None) -> int:
    if time is None:
        if stream.over_time:
            raise InputError("Scoring over time needs the time of every event. Pass time=.")
        return stream.clock
    if (now := microseconds(time)) < stream.clock:
        raise InputError(f"The time {time} is before an earlier event's. Feed events in time order.")
    return now


def time_while_open(stream: StreamState, question: UnsettledQuestion, time: Moment | None) -> int:
    now = time_of(stream, time)
    if not (question.is_open and is_on_time(now, question.scheduled)):
        raise InputError(f"The question {question.name!r} has closed, so its forecasts can no longer change.")
    if stream.over_time and now < question.opened:
        raise InputError(f"The question {question.name!r} has not opened yet.")
    if time is not None:
        stream.move_to(now)
    if question.closed < NEVER:  # it closes at this very instant
        stream.changed()
    return now


def annul(
    stream: StreamState, void: list[UnsettledQuestion], closing: list[UnsettledQuestion], time: Moment | None
) -> None:
    now = time_of(stream, time)
    for question in void:
        question.outcome = ANNULLED
    happen(stream, now, time, closing, void)


def happen(
    stream: StreamState,
    now: int,
    time: Moment | None,
    closing: Iterable[UnsettledQuestion],
    settling: Iterable[UnsettledQuestion],
) -> None:
    stream.move_to(now)
    if time is None:
        stream.end_instant()
    for question in closing:
        stream.gather_close(question)
        question.is_open = False
    for question in settling:
        stream.gather_settlement(question)
    if time is None:
        stream.end_instant()
