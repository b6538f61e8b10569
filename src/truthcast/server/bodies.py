"""What requests carry. Here is only the shape; the ledger's protocol judges the content."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from truthcast.engine import defaults
from truthcast.server import limits

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Probability = Number | dict[str, Number] | list[Number]
Reason = Annotated[str, Field(description="Why, for the record.")]
Purse = Annotated[str | Number | None, Field(description="An amount with at most two decimals.")]
Outcome = StrictBool | StrictInt | Number | str


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class PrizeTerms(Body):
    method: str = "wager"
    """wager, softmax, elf, i-elf, top or squared."""
    purse: Purse = None
    rate: Number | None = None
    """For softmax."""
    public_source: str | None = None
    """For a lottery: a future public value, which nobody controls, that will be hashed with the seed."""


class NewTournament(Body):
    name: str
    sealed: StrictBool = True
    """Hide forecasts and the consensus, from the organiser too, until each question closes."""
    timing: str = "average"
    """average or final."""
    overlap: StrictInt = 1
    """The most questions that will await outcomes at once. Give it if they will be added over time."""
    learner: str = defaults.LEARNER
    rate: str | Number | None = None
    rule: str = defaults.RULE
    pool: str = defaults.POOL
    prize: PrizeTerms = PrizeTerms()


class NewForecaster(Body):
    name: str


class NewQuestion(Body):
    title: str
    closes_at: str
    """ISO 8601. Without a zone it is UTC."""
    options: list[str] | None = None
    """Leave out for yes/no."""
    details: str = ""
    """How it will be resolved."""
    weight: Number = 1
    """Above 0 and at most 1. Scales the stakes."""
    expected_at: str | None = None
    """When it should resolve, if well after its close. Questions that wait together then stake alike."""


class Forecast(Body):
    probability: Probability
    """The chance of YES, from 0 to 1; or a chance for each option, by name or in order."""


class BulkItem(Body):
    question: str
    probability: Probability | None
    """Null withdraws."""


class Forecasts(Body):
    forecasts: Annotated[list[BulkItem], Field(min_length=1, max_length=limits.BULK)]
    """All are recorded, or none."""


class Resolution(Body):
    outcome: Outcome
    """yes, no, 1, 0, true, false, an option, or annulled."""


class Annulment(Body):
    reason: Reason = ""


class Correction(Body):
    outcome: Outcome | None
    """As for resolving. Null annuls."""
    reason: Reason = ""


class Publication(Body):
    published: StrictBool = True
    """Whether anyone may read the tournament without a token."""


class Finalisation(Body):
    purse: Purse = None
    public_value: str | None = None
    """The value that the rules' public source gave."""


class Receipt(BaseModel):
    """The ledger's entry, with the fields of its kind. Keep it: `truthcast verify` checks a ledger against it."""

    model_config = ConfigDict(extra="allow")
    hash: str
    n: int
    time: str
    kind: str
    previous: str
    revealed: dict[str, Any] | None = None
