"""What requests carry. Here is only the shape; the ledger's protocol judges the content."""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    StrictInt,
    Tag,
    model_validator,
)

from truthcast.engine import defaults
from truthcast.server import limits


def bare_amount(purse: Any) -> Any:
    """Without a currency sign, and without commas where they can only mark thousands.

    >>> bare_amount("$1,250.50"), bare_amount("12,50")
    ('1250.50', '12,50')
    """
    if not isinstance(purse, str):
        return purse
    text = purse.strip()
    signs = "".join(end for end in text[:1] + text[-1:] if unicodedata.category(end) == "Sc")
    text = text.strip(f"{signs} \xa0")
    return text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text) else text


Figure = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Probability = Figure | dict[str, Figure] | list[Figure]
Value = Figure | str
Reason = Annotated[str, Field(description="Why, for the record. Forecasters see it.")]
Purse = Annotated[str | Figure | None, AfterValidator(bare_amount), Field(description="An amount, such as 1250.50.")]
Outcome = StrictBool | StrictInt | Figure | str
Many = Field(min_length=1, max_length=limits.BULK)


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class PrizeTerms(Body):
    method: str = defaults.PRIZE
    """compound, wager, softmax, elf, i-elf, top or squared."""
    purse: Purse = None
    rate: Figure | None = None
    """For compound and softmax."""
    public_source: str | None = None
    """For a lottery: a future public value, which nobody controls, that will be hashed with the seed."""


class NewTournament(Body):
    name: str
    sealed: StrictBool = True
    """Hide forecasts and the consensus, from the organiser too, until each question closes."""
    organiser_sees_consensus: StrictBool = False
    """Show the organiser alone the consensus of sealed questions. Forecasters are told."""
    timing: str = "average"
    """average or final."""
    learner: str = defaults.LEARNER
    rate: str | Figure | None = None
    rule: str = defaults.RULE
    pool: str = defaults.POOL
    drift: Figure = 0
    """How far outcomes move towards the published forecast, from 0 up to 1. Questions must then be yes/no."""
    prize: PrizeTerms = PrizeTerms()


class NewForecaster(Body):
    name: str


class NewForecasters(Body):
    names: Annotated[list[str], Many]


class Reissues(Body):
    forecasters: Annotated[list[StrictInt], Many]
    """Their ids."""


class Grounds(Body):
    reason: Reason = ""


class Asking(Body):
    title: str
    closes_at: str
    """ISO 8601. Without a zone it is UTC."""
    details: str = ""
    """How it will be resolved."""
    options: list[str] | None = None
    """Leave out for yes/no, a number or a date."""
    ordered: StrictBool = False
    """Whether the options run from lowest to highest, so that a near miss beats a far one."""
    low: Value | None = None
    """With `high`, the range in which a number or a date is expected. A miss counts in proportion to it."""
    high: Value | None = None
    levels: list[Figure] | None = None
    """Those at which a number or a date is forecast: by default 0.1, 0.5 and 0.9. [0.5] asks for one best guess."""
    log: StrictBool = False
    """Measure misses on ln(1 + value), as suits counts."""
    date: StrictBool = False
    """Not needed when the range is given as dates."""
    weight: Figure = 1
    """How much it counts: above 0 and at most 1."""
    expected_at: str | None = None
    """When it should resolve. It is shown to forecasters, and affects no result."""


class NewQuestion(Asking):
    group: str | None = None
    """Related questions that share a group count as one question at most."""
    series: str | None = None
    """Questions about one quantity share a series, by which the consensus may learn."""


class NewQuestions(Body):
    questions: Annotated[list[NewQuestion], Many]
    """All are added, or none."""


NewQuestionOrQuestions = Annotated[
    Annotated[NewQuestion, Tag("body")] | Annotated[NewQuestions, Tag("many")],
    Discriminator(lambda given: "many" if isinstance(given, dict) and "questions" in given else "body"),
]


class NewDecision(Asking):
    actions: list[str]
    better: str
    """The outcome that you want: yes, no or an option; or higher or lower."""
    choice: Literal["drawn", "sealed", "outright"] = "drawn"
    """How the action is chosen: drawn, mostly by the consensus; by you while the forecasts are sealed; or by you
    after seeing them, in which case the decision moves no score, weight or pay."""
    explore: Figure = 0.1
    """The chance that each action keeps in a draw, which is also how much of a question each branch counts for."""


class ActionTaken(Body):
    action: str | None = None
    """Leave out if it is drawn."""


class QuestionEdit(Grounds):
    title: str | None = None
    details: str | None = None
    closes_at: str | None = None
    date_was_wrong: StrictBool = False
    """For a question that closed early: bring its scheduled close forward to then, so that it counts in full."""


class Forecast(Body):
    probability: Probability | None = None
    """The chance of YES, from 0 to 1; or a chance for each option, by name or in order."""
    quantiles: Value | dict[str, Value] | list[Value] | None = None
    """For a number or a date: {level: value}, or one value where one best guess is asked for."""
    reason: str = ""
    """A short reason, which is sealed with the forecast."""

    @property
    def given(self) -> Any:
        return self.quantiles if self.probability is None else self.probability

    @property
    def field(self) -> str:
        return "quantiles" if self.probability is None else "probability"

    @model_validator(mode="after")
    def _check_one_is_given(self) -> Self:
        if (self.probability is None) == (self.quantiles is None) and not self._withdraws():
            raise ValueError("Give either `probability` or `quantiles`")
        return self

    def _withdraws(self) -> bool:
        return False


class BulkItem(Forecast):
    """A null `probability` or `quantiles` withdraws."""

    question: str

    def _withdraws(self) -> bool:
        return self.given is None and bool(self.model_fields_set & {"probability", "quantiles"})


class Forecasts(Body):
    forecasts: Annotated[list[BulkItem], Many]
    each: StrictBool = False
    """Record each that can be, with a result for each. Otherwise all are recorded, or none."""


class Closing(Body):
    date_was_wrong: StrictBool = False
    """Bring the scheduled close forward to the real one, so that the question counts in full. Leave it false if
    the question ends early because its outcome became known."""


class Resolution(Closing):
    outcome: Outcome
    """yes, no, 1, 0, true, false, an option, a number, a date, or annulled."""
    reason: Reason = ""
    """Why, if the outcome is annulled."""
    published: Figure | None = None
    """Under drift, the chance that was made public. By default, the consensus."""


class OutcomeItem(Resolution):
    question: str


class OutcomeList(Body):
    outcomes: Annotated[list[OutcomeItem], Many]
    """All are recorded, or none."""


class Correction(Grounds):
    outcome: Outcome | None
    """As for resolving. Null annuls."""
    published: Figure | None = None
    """Under drift, to correct the chance that was made public."""


class Publication(Body):
    published: StrictBool = True
    """Whether anyone may read the tournament without a token."""


class Finalisation(Body):
    purse: Purse = None
    public_value: str | None = None
    """The value that the rules' public source gave."""
    head: str | None = None
    """The `basis` of a preview. If the payouts could have changed since, nothing is paid."""


class Receipt(BaseModel):
    """The ledger's entry, with the fields of its kind. Keep it: `truthcast verify` checks a ledger against it."""

    model_config = ConfigDict(extra="allow")
    hash: str
    n: int
    time: str
    kind: str
    previous: str
    revealed: dict[str, Any] | None = None
