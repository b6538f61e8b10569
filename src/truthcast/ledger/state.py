"""Where a tournament stands after some entries: all that is needed to judge the next one."""

import heapq
import pickle
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from truthcast.contest.stream.calendar import microseconds
from truthcast.errors import InputError
from truthcast.ledger.entries import NO_HASH, Entry, Fields
from truthcast.ledger.text import folded

Outcome = int | str | None
"""1 or 0, an option, or None for an annulled question."""


class Conflict(InputError):
    """A well-formed request that the tournament's state rules out, such as a late forecast."""


class Unknown(InputError):
    """A request that names something that does not exist."""


class Standing(NamedTuple):
    """A forecaster's latest entry on an open question."""

    n: int
    revisions: int
    withdrawn: bool
    probability: Any
    """None if it is withdrawn, or sealed from this reader."""


@dataclass(slots=True)
class Question:
    id: str
    title: str
    details: str
    options: tuple[str, ...] | None
    weight: float
    opened_at: int
    closes_at: int
    expected_at: int | None
    closed_at: int | None = None
    closed_by: int | None = None
    """The entry that closed it."""
    settled_at: int | None = None
    outcome: Outcome = None
    verdicts: list[int] = field(default_factory=list)
    """The entries that resolved, annulled or corrected it."""
    forecasters: int = 0
    standing: dict[str, Standing] = field(default_factory=dict)
    """Emptied at the close."""

    @property
    def status(self) -> str:
        if self.settled_at is None:
            return "open" if self.closed_at is None else "closed"
        return "annulled" if self.outcome is None else "resolved"


@dataclass(slots=True)
class Member:
    id: int
    name: str
    revoked: bool = False


class State:
    """`apply` trusts its entry; `protocol.check` decides whether it should."""

    def __init__(self) -> None:
        self.length = 0
        self.head = NO_HASH
        self.time = 0
        self.rules: Fields = {}
        """The body of the first entry."""
        self.members: dict[str, Member] = {}
        self.spellings: dict[str, str] = {}
        """Each member's name, by its folded form."""
        self.questions: dict[str, Question] = {}
        self.open: dict[str, Question] = {}
        self.corrected: dict[str, Outcome] = {}
        self.corrections = 0
        self.published = False
        self.prize: Fields | None = None
        """The body of the entry that finalised the tournament."""
        self._schedule: list[tuple[int, str]] = []

    @property
    def id(self) -> str:
        return str(self.rules["tournament"])

    def copy(self) -> "State":
        copied: State = pickle.loads(pickle.dumps(self))  # many times faster than `deepcopy`
        return copied

    def question(self, question: str) -> Question:
        if question not in self.questions:
            raise Unknown(f"There is no question {question!r} in this tournament.")
        return self.questions[question]

    def member(self, name: str) -> Member:
        if name not in self.members:
            raise Unknown(f"There is no forecaster {name!r} in this tournament.")
        return self.members[name]

    def is_sealed(self, question: str) -> bool:
        return question in self.open and bool(self.rules["sealed"])

    def due(self, time: int) -> tuple[int, list[str]] | None:
        """The first scheduled close that has come by `time` and is not recorded, with its questions."""
        if not self._schedule or self._schedule[0][0] > time:
            return None
        moment = self._schedule[0][0]
        return moment, [question.id for question in self.open.values() if question.closes_at == moment]

    def apply(self, entry: Entry) -> None:
        self.length, self.head, self.time = entry.n + 1, entry.hash, entry.time
        body = entry.body
        match entry.kind:
            case "forecast" | "withdraw":
                self._stand(self.questions[body["question"]], entry)
            case "rules":
                self.rules = body
            case "invite":
                self.members[body["forecaster"]] = Member(len(self.members) + 1, body["forecaster"])
                self.spellings[folded(body["forecaster"])] = body["forecaster"]
            case "revoke" | "reissue":
                self.members[body["forecaster"]].revoked = entry.kind == "revoke"
            case "question":
                self._ask(entry)
            case "close":
                for question in body["questions"]:
                    self._close(self.questions[question], entry)
            case "resolve" | "annul" | "correct":
                self._settle(self.questions[body["question"]], entry)
            case "publish":
                self.published = body["published"]
            case "finalise":
                self.prize = body

    def _stand(self, question: Question, entry: Entry) -> None:
        before = question.standing.get(entry.body["forecaster"])
        revisions = before.revisions + 1 if before else 1
        probability = entry.revealed["probability"] if entry.revealed else None
        question.standing[entry.body["forecaster"]] = Standing(
            entry.n, revisions, entry.kind == "withdraw", probability
        )
        question.forecasters = len(question.standing)

    def _ask(self, entry: Entry) -> None:
        body = entry.body
        options = body["options"] and tuple(body["options"])
        question = Question(
            body["question"], body["title"], body["details"], options, body["weight"], entry.time,
            microseconds(body["closes_at"]), body["expected_at"] and microseconds(body["expected_at"]),
        )  # fmt: skip
        self.questions[question.id] = self.open[question.id] = question
        heapq.heappush(self._schedule, (question.closes_at, question.id))

    def _close(self, question: Question, entry: Entry) -> None:
        if self.open.pop(question.id, None):
            question.closed_at, question.closed_by, question.standing = entry.time, entry.n, {}
        while self._schedule and self._schedule[0][1] not in self.open:
            heapq.heappop(self._schedule)

    def _settle(self, question: Question, entry: Entry) -> None:
        self._close(question, entry)
        question.outcome = entry.body.get("outcome")
        question.verdicts.append(entry.n)
        if entry.kind == "correct":
            self.corrected[question.id] = question.outcome
            self.corrections += 1
        else:
            question.settled_at = entry.time
