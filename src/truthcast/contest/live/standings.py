"""A ledger's leaderboard and consensus, kept up to date through the library's own `Tournament`.

`run` on the ledger's panel gives the same results. This way, reading them after a few more entries costs only those.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from truthcast.contest.stream.tournament import Tournament
from truthcast.ledger.admission.deciding import merit
from truthcast.ledger.contents import Ledger
from truthcast.ledger.panels import chances_of
from truthcast.ledger.records import Change, LedgerQuestion, question_id
from truthcast.questions.panel import Label

_REWRITING = frozenset({"correct", "delete", "exclude", "readmit", "rename"})


class Standings:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._feed: _Feed | None = None

    @property
    def tournament(self) -> Tournament:
        """As of the ledger's last entry."""
        return self.catch_up()

    def catch_up(self) -> Tournament:
        feed, self._feed = self._feed, None  # a failure part of the way through leaves nothing to trust
        if feed is None or not feed.catch_up():
            feed = _Feed(self.ledger)
            feed.catch_up()
        self._feed = feed
        return feed.tournament

    def merits(self, decision: str) -> dict[str, float | None]:
        """How good each action looks to the consensus."""
        state, tournament = self.ledger.state, self.tournament
        asked = state.decisions[decision]
        return {
            action: merit(state.questions[branch].kind, asked.better, tournament.consensus(branch))
            for action, branch in asked.branches.items()
        }


@dataclass
class _Instant:
    """What happened in one microsecond, in the order in which it takes effect."""

    asked: list[LedgerQuestion] = field(default_factory=list)
    closed: list[LedgerQuestion] = field(default_factory=list)
    settled: list[LedgerQuestion] = field(default_factory=list)


class _Feed:
    """Tells a `Tournament` the story as the ledger now has it: as if every mend had been right from the start."""

    def __init__(self, ledger: Ledger) -> None:
        self._state, self._log = ledger.state, ledger.forecasts
        self.tournament = Tournament(**ledger.state.scoring)
        self._length = self._asked = self._rows = 0
        self._changes, self._overwritten = len(ledger.state.changes), ledger.forecasts.overwritten
        self._unsettled: dict[int, LedgerQuestion] = {}
        self._standing: dict[int, set[int]] = {}
        """For each open question's number, the ids of those who have a forecast on it."""

    def catch_up(self) -> bool:
        """Returns False, having done nothing, if the new entries change what has been told already."""
        state = self._state
        if self._length == state.length:
            return True
        if self._log.overwritten > self._overwritten or any(map(_rewrites_the_past, state.changes[self._changes :])):
            return False
        for time, instant in sorted(self._new_instants().items()):
            self._forecasts_until(time - 1)
            self._ask(instant.asked)
            self._forecasts_until(time)
            self._close(instant.closed, time)
            self._settle(instant.settled, time)
        self._forecasts_until(state.time)
        self._length, self._changes = state.length, len(state.changes)
        return True

    def _new_instants(self) -> dict[int, _Instant]:
        state, instants = self._state, defaultdict[int, _Instant](_Instant)
        for number in range(self._asked, state.asked):
            if question := state.questions.get(question_id(state.id, number)):
                self._unsettled[number], self._standing[number] = question, set()
                instants[question.opened_at].asked.append(question)
        self._asked = state.asked
        for question in self._unsettled.values():
            if question.closed_at is not None and question.number in self._standing:
                instants[question.closed_at].closed.append(question)
            if question.settled_at is not None:
                instants[question.settled_at].settled.append(question)
        return instants

    def _ask(self, questions: list[LedgerQuestion]) -> None:
        for question in questions:
            self.tournament.ask(
                question.id, kind=question.kind, weight=question.weight, group=question.group, series=question.series,
                decision=question.decision, opened_at=question.opened_at, scheduled_close_at=question.closes_at,
            )  # fmt: skip

    def _forecasts_until(self, time: int) -> None:
        log, first = self._log, self._rows
        self._rows = bisect_right(log.times, time, first)
        for row in range(first, self._rows):
            question, member = self._unsettled[log.questions[row]], self._state.roster[log.forecasters[row] - 1]
            standing, values = self._standing[question.number], log.values[log.cells[row] : log.cells[row + 1]]
            if member.excluded is not None:
                continue
            if not math.isnan(values[0]):
                standing.add(member.id)
                forecast = question.kind.plain_forecast(values)
                self.tournament.forecast(question.id, member.name, forecast, time=log.times[row])
            elif member.id in standing:
                standing.remove(member.id)
                self.tournament.withdraw(question.id, member.name, time=log.times[row])

    def _close(self, questions: list[LedgerQuestion], time: int) -> None:
        for question in questions:
            del self._standing[question.number]
        if questions:
            self.tournament.close(*(question.id for question in questions), time=time)

    def _settle(self, questions: list[LedgerQuestion], time: int) -> None:
        state, annulled = self._state, {one.id for one in questions if one.outcome is None}
        for name in dict.fromkeys(one.decision for one in questions if one.decision is not None):
            decision = state.decisions[name]
            passed_over = annulled & set(decision.branches.values())
            if decision.decided and passed_over - {taken := decision.branches[decision.decided["action"]]}:
                self.tournament.decide(taken, chances=chances_of(state, name), time=time)
                annulled -= passed_over - {taken}
        if annulled:
            self.tournament.annul(*sorted(annulled), time=time)
        if resolved := [one for one in questions if one.outcome is not None]:
            published: dict[Label, float] = {one.id: one.published for one in resolved if state.drift}
            self.tournament.resolve({one.id: one.outcome for one in resolved}, time=time, published=published)
        for question in questions:
            del self._unsettled[question.number]


def _rewrites_the_past(change: Change) -> bool:
    return change.kind in _REWRITING or (change.kind == "edit" and "closes_at" in change.body)
