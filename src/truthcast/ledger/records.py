"""The things that a ledger's entries create: forecasters, questions, decisions and the organiser's changes."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from truthcast.ledger.entries import Fields
from truthcast.questions.kinds import Kind

Outcome = float | str | None
"""As the question's kind writes it: 1 or 0, an option, a number or a date. None annuls."""
ChoiceRule = Literal["drawn", "sealed", "outright"]


def question_id(tournament: str, number: int) -> str:
    return f"{tournament}-{number + 1}"


@dataclass(slots=True)
class Member:
    id: int
    names: list[str]
    """Every name that they have had, oldest first. No one else can take any of them."""
    revoked: bool = False
    excluded: str | None = None
    """The organiser's reason, while they are left out of the results."""
    answers: int = 0
    """The questions on which they have a forecast that counts. Those with none are not listed in the results."""

    @property
    def name(self) -> str:
        return self.names[-1]

    @property
    def invited_as(self) -> str:
        return self.names[0]


class Standing(NamedTuple):
    """A forecaster's latest entry on a question."""

    n: int
    time: int
    revisions: int
    withdrawn: bool
    stood: bool
    """Whether an earlier forecast of theirs stood for any time at all."""
    forecast: Any
    """None if it is withdrawn, or sealed from this reader."""
    reason: str

    def counts(self, over_time: bool) -> bool:
        """Over time, a withdrawn forecast still counts for as long as it stood."""
        return not self.withdrawn or (over_time and self.stood)


@dataclass(slots=True)
class LedgerQuestion:
    id: str
    number: int
    """Its place in the order of asking, from 0. A deleted question's number is not used again."""
    title: str
    details: str
    kind: Kind
    weight: float
    opened_at: int
    closes_at: int
    """The scheduled close."""
    expected_at: int | None
    group: str | None = None
    series: str | None = None
    decision: str | None = None
    closed_at: int | None = None
    closed_by: int | None = None
    """The entry that closed it."""
    settled_at: int | None = None
    outcome: Outcome = None
    published: Any = None
    """Under drift, the forecast that was made public."""
    verdicts: list[int] = field(default_factory=list)
    """The entries that resolved, annulled or corrected it."""
    reason: str = ""
    """That the last of them gave."""
    edited: bool = False
    forecasters: int = 0
    standing: dict[int, Standing] = field(default_factory=dict)
    """By forecaster's id. Emptied at the close."""

    @property
    def status(self) -> str:
        if self.settled_at is None:
            return "open" if self.closed_at is None else "closed"
        return "annulled" if self.outcome is None else "resolved"

    @property
    def closed_early(self) -> bool:
        return self.closed_at is not None and self.closed_at < self.closes_at

    @property
    def quoted(self) -> str:
        return f"“{self.title}”"

    def forecast_text(self, forecast: Any) -> str | None:
        return None if forecast is None else self.kind.show_forecast(self.kind.read_forecast(forecast, self.title))

    def outcome_text(self, outcome: Outcome) -> str | None:
        return None if outcome is None else self.kind.show_outcome(self.kind.read_outcome(outcome, self.title))


@dataclass(slots=True)
class LedgerDecision:
    """One question for each possible action. Only that of the action taken gets an outcome."""

    id: str
    title: str
    branches: dict[str, str]
    """Each action's question."""
    better: str
    choice: ChoiceRule
    explore: float | None
    seed_commitment: str | None
    decided: Fields | None = None
    """The body of the entry that recorded the action."""
    called_off: bool = False

    @property
    def is_pending(self) -> bool:
        return self.decided is None and not self.called_off

    def action_of(self, question: str) -> str:
        return next(action for action, branch in self.branches.items() if branch == question)


class Change(NamedTuple):
    """An entry by which the organiser set or mended something, with what it replaced."""

    n: int
    time: int
    kind: str
    body: Fields
    before: Fields
    questions: tuple[str, ...] = ()
