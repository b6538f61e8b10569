"""Where a tournament stands after some entries: all that is needed to judge the next one."""

import pickle
from collections.abc import Callable
from typing import Any

from truthcast.ledger.deadlines import Deadlines
from truthcast.ledger.entries import NO_HASH, Entry, Fields, timestamp
from truthcast.ledger.kinds import forecast_in, kind_in
from truthcast.ledger.records import Change, LedgerDecision, LedgerQuestion, Member, Standing
from truthcast.ledger.refusals import Unknown
from truthcast.ledger.text import folded
from truthcast.questions.times import microseconds


class State:
    """`apply` trusts its entry; `protocol.follow` decides whether it should."""

    def __init__(self) -> None:
        self.length = 0
        self.head = NO_HASH
        self.time = 0
        self.version = 0
        """Of the format that the next entry must follow."""
        self.rules: Fields = {}
        """The body of the first entry."""
        self.roster: list[Member] = []
        """In order of invitation, so a forecaster's id is their place in it, from 1."""
        self.members: dict[str, Member] = {}
        """By their present name."""
        self.spellings: dict[str, Member] = {}
        """By the folded form of every name that they have had."""
        self.asked = 0
        """How many questions there have been, including deleted ones."""
        self.settled = 0
        """How many are resolved or annulled."""
        self.questions: dict[str, LedgerQuestion] = {}
        self.open: dict[str, LedgerQuestion] = {}
        self.deleted: dict[str, LedgerQuestion] = {}
        self.groups: dict[str, list[LedgerQuestion]] = {}
        self.groups_resolved: dict[str, int] = {}
        """How many of each group's questions have an outcome."""
        self.decisions: dict[str, LedgerDecision] = {}
        self.changes: list[Change] = []
        self.published = False
        self.prize: Fields | None = None
        """The body of the entry that finalised the tournament."""
        self._deadlines = Deadlines()

    @property
    def id(self) -> str:
        return str(self.rules["tournament"])

    @property
    def scoring(self) -> Fields:
        """The settings of `run`. Version 1 also recorded an overlap, on which no result depends any more."""
        recorded = self.rules["scoring"]
        return {name: recorded[name] for name in ("learner", "rate", "rule", "pool", "timing")} | {"drift": self.drift}

    @property
    def drift(self) -> float:
        return float(self.rules.get("drift", 0))

    @property
    def over_time(self) -> bool:
        return bool(self.rules["scoring"]["timing"] == "average")

    def copy(self) -> "State":
        copied: State = pickle.loads(pickle.dumps(self))  # many times faster than `deepcopy`
        return copied

    def question(self, question: str) -> LedgerQuestion:
        if question in self.deleted:
            raise Unknown(f"{self.deleted[question].quoted} has been deleted.")
        if question not in self.questions:
            raise Unknown(f"There is no question {question!r} in this tournament.")
        return self.questions[question]

    def member(self, name: str) -> Member:
        if name not in self.members:
            raise Unknown(f"There is no forecaster {name!r} in this tournament.")
        return self.members[name]

    def decision(self, decision: str) -> LedgerDecision:
        if decision not in self.decisions or next(iter(self.decisions[decision].branches.values())) in self.deleted:
            raise Unknown(f"There is no decision {decision!r} in this tournament.")
        return self.decisions[decision]

    def together(self, question: LedgerQuestion) -> list[LedgerQuestion]:
        """The question, or all the branches of its decision: they close, move and are deleted as one."""
        if question.decision is None:
            return [question]
        return [self.questions[branch] for branch in self.decisions[question.decision].branches.values()]

    def competitors(self) -> list[Member]:
        """Those whom the results list."""
        return [member for member in self.roster if member.answers and member.excluded is None]

    def awaits_action(self, question: LedgerQuestion) -> bool:
        return question.decision is not None and self.decisions[question.decision].is_pending

    def is_blind(self, question: str) -> bool:
        """Whether it belongs to a decision that is to be taken without anyone seeing the forecasts."""
        decision = self.decisions.get(self.questions[question].decision or "")
        return decision is not None and decision.choice == "sealed" and decision.is_pending and self.prize is None

    def is_sealed(self, question: str) -> bool:
        return (question in self.open and bool(self.rules["sealed"])) or self.is_blind(question)

    def sealed_questions(self) -> set[str]:
        branches = (branch for decision in self.decisions.values() for branch in decision.branches.values())
        return {name for name in (*self.open, *branches) if name in self.questions and self.is_sealed(name)}

    def due(self, time: int) -> tuple[int, list[str]] | None:
        """The first scheduled close that has come by `time` and is not recorded, with its questions."""
        return self._deadlines.first_by(time)

    def apply(self, entry: Entry) -> None:
        self.length, self.head, self.time = entry.n + 1, entry.hash, entry.time
        _EFFECTS[entry.kind](self, entry)

    def _note(self, entry: Entry, questions: list[LedgerQuestion], **before: Any) -> None:
        names = tuple(question.id for question in questions)
        self.changes.append(Change(entry.n, entry.time, entry.kind, entry.body, before, names))

    def _begin(self, entry: Entry) -> None:
        self.rules, self.version = entry.body, entry.body["version"]

    def _upgrade(self, entry: Entry) -> None:
        self.version = entry.body["version"]

    def _invite(self, entry: Entry) -> None:
        self.roster.append(Member(len(self.roster) + 1, []))
        self._name(self.roster[-1], entry.body["forecaster"])

    def _rename(self, entry: Entry) -> None:
        self._name(self.members.pop(entry.body["forecaster"]), entry.body["name"])
        self._note(entry, [])

    def _name(self, member: Member, name: str) -> None:
        member.names.append(name)
        self.members[name] = self.spellings[folded(name)] = member

    def _change_token(self, entry: Entry) -> None:
        self.members[entry.body["forecaster"]].revoked = entry.kind == "revoke"
        self._note(entry, [])

    def _exclude_or_readmit(self, entry: Entry) -> None:
        self.members[entry.body["forecaster"]].excluded = entry.body["reason"] if entry.kind == "exclude" else None
        self._note(entry, [])

    def _stand(self, entry: Entry) -> None:
        question, member = self.questions[entry.body["question"]], self.members[entry.body["forecaster"]]
        before, withdrawn, revealed = question.standing.get(member.id), entry.kind == "withdraw", entry.revealed or {}
        revisions = before.revisions + 1 if before else 1
        stood = before is not None and (before.stood or (not before.withdrawn and before.time < entry.time))
        question.standing[member.id] = now = Standing(
            entry.n, entry.time, revisions, withdrawn, stood, forecast_in(revealed), revealed.get("reason", "")
        )
        question.forecasters = len(question.standing)
        member.answers += now.counts(self.over_time) - (before is not None and before.counts(self.over_time))

    def _ask(self, entry: Entry) -> None:
        self._open(entry, entry.body["question"], entry.body["title"])

    def _ask_decision(self, entry: Entry) -> None:
        body = entry.body
        branches = dict(zip(body["actions"], body["questions"], strict=True))
        self.decisions[body["decision"]] = LedgerDecision(
            body["decision"], body["title"], branches, body["better"], body["choice"], body.get("explore"),
            body.get("seed_commitment"),
        )  # fmt: skip
        for action, question in branches.items():
            self._open(entry, question, f"If {action}: {body['title']}")

    def _open(self, entry: Entry, name: str, title: str) -> None:
        body = entry.body
        question = LedgerQuestion(
            name, self.asked, title, body["details"], kind_in(body), body["weight"], entry.time,
            microseconds(body["closes_at"]), body["expected_at"] and microseconds(body["expected_at"]),
            body.get("group"), body.get("series"), body.get("decision"),
        )  # fmt: skip
        self.asked += 1
        self.questions[name] = self.open[name] = question
        self._deadlines.add(question.closes_at, question.number, name)
        if question.group is not None:
            self.groups.setdefault(question.group, []).append(question)

    def _edit(self, entry: Entry) -> None:
        body, question = entry.body, self.questions[entry.body["question"]]
        was = {"title": question.title, "details": question.details, "closes_at": timestamp(question.closes_at)}
        question.title, question.details = body.get("title", question.title), body.get("details", question.details)
        question.edited = True
        moved = self.together(question) if "closes_at" in body else []
        for one in moved:
            self._reschedule(one, microseconds(body["closes_at"]))
        self._note(entry, moved or [question], **{name: was[name] for name in was if name in body})

    def _reschedule(self, question: LedgerQuestion, closes_at: int) -> None:
        if question.id in self.open:
            self._deadlines.remove(question.closes_at, question.number)
            self._deadlines.add(closes_at, question.number, question.id)
        question.closes_at, question.edited = closes_at, True
        if question.expected_at is not None and question.expected_at < closes_at:
            question.expected_at = None

    def _delete(self, entry: Entry) -> None:
        questions = self.together(self.questions[entry.body["question"]])
        self._note(entry, questions)
        for question in questions:
            self._close(question, entry)
            self.deleted[question.id] = self.questions.pop(question.id)
            if question.group is not None:
                self.groups[question.group].remove(question)

    def _close_listed(self, entry: Entry) -> None:
        questions = [self.questions[name] for name in entry.body["questions"]]
        for question in questions:
            self._close(question, entry)
        if entry.time < questions[0].closes_at:
            self._note(entry, questions, closes_at=timestamp(questions[0].closes_at))

    def _close(self, question: LedgerQuestion, entry: Entry) -> None:
        if self.open.pop(question.id, None):
            question.closed_at, question.closed_by, question.standing = entry.time, entry.n, {}
            self._deadlines.remove(question.closes_at, question.number)

    def _judge(self, entry: Entry) -> None:
        """Resolve, annul or correct. Annulling a branch before the action is known calls its decision off."""
        question = self.questions[entry.body["question"]]
        questions = self.together(question) if self.awaits_action(question) else [question]
        self._note(entry, questions, outcome=question.outcome)
        if self.awaits_action(question):
            self.decisions[str(question.decision)].called_off = True
        for one in questions:
            self._settle(one, entry)

    def _settle(self, question: LedgerQuestion, entry: Entry) -> None:
        self._close(question, entry)
        had_outcome, question.outcome = question.outcome is not None, entry.body.get("outcome")
        question.published = entry.body.get("published", question.published)
        question.verdicts.append(entry.n)
        question.reason = entry.body.get("reason", "")
        if question.settled_at is None:
            question.settled_at = entry.time
            self.settled += 1
        if question.group is not None:
            gained = (question.outcome is not None) - had_outcome
            self.groups_resolved[question.group] = self.groups_resolved.get(question.group, 0) + gained

    def _decide(self, entry: Entry) -> None:
        decision = self.decisions[entry.body["decision"]]
        decision.decided = entry.body
        self._note(entry, [self.questions[branch] for branch in decision.branches.values()])
        for action, branch in decision.branches.items():
            if action != entry.body["action"]:
                self._settle(self.questions[branch], entry)

    def _publish(self, entry: Entry) -> None:
        self.published = entry.body["published"]

    def _finalise(self, entry: Entry) -> None:
        self.prize = entry.body
        for question in list(self.open.values()):
            self._close(question, entry)


_EFFECTS: dict[str, Callable[[State, Entry], None]] = {
    "rules": State._begin,
    "upgrade": State._upgrade,
    "invite": State._invite,
    "rename": State._rename,
    "revoke": State._change_token,
    "reissue": State._change_token,
    "exclude": State._exclude_or_readmit,
    "readmit": State._exclude_or_readmit,
    "forecast": State._stand,
    "withdraw": State._stand,
    "question": State._ask,
    "decision": State._ask_decision,
    "edit": State._edit,
    "delete": State._delete,
    "close": State._close_listed,
    "resolve": State._judge,
    "annul": State._judge,
    "correct": State._judge,
    "decide": State._decide,
    "publish": State._publish,
    "finalise": State._finalise,
}
