"""Everything that a stream knows, and its clock.

Closes and resolutions that share a time may arrive in separate calls and in any order. They are therefore gathered,
and played only when the clock moves on. Whoever looks before that is shown them played on a copy.
"""

import heapq
from dataclasses import dataclass, field

from truthcast.contest.stream.engine import Gathered, StreamEngine
from truthcast.contest.stream.questions import Scored, SettledQuestion, UnsettledQuestion
from truthcast.contest.stream.related import RelatedQuestions
from truthcast.learners.base import Horizon
from truthcast.questions.panel import Label
from truthcast.questions.times import NEVER


@dataclass(eq=False)
class StreamState:
    engine: StreamEngine
    horizon: Horizon | None
    timing: str
    over_time: bool | None
    """None until the first question decides it."""
    rank_by: str = "score"
    why_no_scores: str | None = None
    """Set where scores cannot be known, so that the leaderboard goes by weight."""
    clock: int = -NEVER
    questions: dict[Label, UnsettledQuestion | SettledQuestion] = field(default_factory=dict)
    """In the order of asking."""
    unsettled: dict[Label, UnsettledQuestion] = field(default_factory=dict)
    series: dict[str, int] = field(default_factory=dict)
    related: RelatedQuestions = field(default_factory=RelatedQuestions)
    early: list[int] = field(default_factory=list)
    """A heap of the scheduled closes that have not come, of questions that have resolved."""
    closed_by_outcome: int = 0
    """How many questions were still taking timed forecasts when they resolved."""
    closing: Gathered = field(default_factory=dict)
    settling: Gathered = field(default_factory=dict)
    """What has been gathered at the time on the clock."""
    _due: list[tuple[int, int, UnsettledQuestion]] = field(default_factory=list)
    """A heap by scheduled close and then by order of asking."""
    _glimpse: tuple[StreamEngine, dict[UnsettledQuestion, Scored]] | None = None
    _answered_closing: list[UnsettledQuestion] | None = None
    """These two remember a look at the unfinished instant, until it changes."""

    def add(self, question: UnsettledQuestion) -> None:
        if question.scheduled < NEVER and question.closed == NEVER:
            heapq.heappush(self._due, (question.scheduled, len(self.questions), question))
        self.questions[question.name] = self.unsettled[question.name] = question
        self.engine.make_room_for(question)
        self.changed()

    def changed(self) -> None:
        """Call this whenever a gathered question or the crowd changes."""
        self._glimpse = self._answered_closing = None

    def move_to(self, now: int) -> None:
        """Play every instant before `now`, and gather the scheduled closes that fall on it."""
        while self._due and self._due[0][0] <= now:
            time, _, question = heapq.heappop(self._due)
            if question.closed == NEVER:
                self._set_clock(time)
                self.gather_close(question)
        self._set_clock(now)
        while self.early and self.early[0] <= now:
            heapq.heappop(self.early)

    def gather_close(self, question: UnsettledQuestion) -> None:
        if question.closed == NEVER:
            question.closed, self.closing[question] = self.clock, None
            self.changed()

    def gather_settlement(self, question: UnsettledQuestion) -> None:
        """Its outcome has been set."""
        self.gather_close(question)
        if question.outcome >= 0 and self.clock < question.scheduled < NEVER:
            heapq.heappush(self.early, question.scheduled)
        question.is_open, self.settling[question] = False, None
        self.changed()

    def end_instant(self) -> None:
        if not (self.closing or self.settling):
            return
        for question, scored in self.engine.play(self.closing, self.settling).items():
            question.is_open, question.at_close = False, scored
            if question in self.settling:
                self.questions[question.name] = settled(question, scored)
                del self.unsettled[question.name]
        self.closing, self.settling, self._glimpse, self._answered_closing = {}, {}, None, None

    def as_it_stands(self) -> tuple[StreamEngine, dict[UnsettledQuestion, Scored]]:
        """The engine with this instant's events played, and what they gave the gathered questions."""
        if not (self.closing or self.settling):
            return self.engine, {}
        if self._glimpse is None:
            engine = self.engine.copy()
            self._glimpse = engine, engine.play(self.closing, self.settling)
        return self._glimpse

    def rows(self, questions: list[UnsettledQuestion | SettledQuestion]) -> list[SettledQuestion]:
        """How each stands now, whether or not it has been settled."""
        return [one if isinstance(one, SettledQuestion) else settled(one, self._scored(one)) for one in questions]

    def consensus(self, question: UnsettledQuestion) -> list[float]:
        """As in `rows`. No outcome of the instant of its close can change it, so that instant is not played."""
        if question in self.closing:
            if self._answered_closing is None:
                self._answered_closing = [other for other in self.closing if other.standing or other.revisions]
            return self.engine.preview(question, self._answered_closing).consensus
        return (question.at_close or self._scored(question)).consensus

    def _scored(self, question: UnsettledQuestion) -> Scored:
        engine, scored = self.as_it_stands()
        return scored.get(question) or question.at_close or engine.preview(question)

    def _set_clock(self, time: int) -> None:
        if time > self.clock:
            self.end_instant()
            self.clock = time


def settled(question: UnsettledQuestion, scored: Scored) -> SettledQuestion:
    return SettledQuestion(question.kind, question.title, question.outcome, question.observed, scored)
