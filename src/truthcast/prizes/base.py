"""What every prize method declares about itself, and what it must work out."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

from truthcast._runtime.arrays import Floats, Ints
from truthcast.prizes.draws import PRIZE, Draw, Urn
from truthcast.prizes.scores import Scores
from truthcast.scoring.guarantees import Guarantee


class PrizeNote(NamedTuple):
    finding: str
    advice: str = ""
    """What to change in the files or the command, for someone who is paying from files."""


class Payout(NamedTuple):
    """One forecaster's result, for a method to explain."""

    place: int
    """Their position in `scores.names`."""
    share: float
    paid: str
    """The amount, as it is shown."""


class PrizeMethod:
    """A way to pay a purse. The class declares the method's traits, and an instance divides one contest's purse.

    Lists with an item for each forecaster are in the order of `scores.names`.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    """One plain sentence, for someone who is choosing a method or will be paid by it."""
    guarantee: ClassVar[Guarantee]
    lottery: ClassVar[bool] = False
    """Whether one winner is drawn. A lottery's advantage is over the others, without oneself in the mean."""
    any_score: ClassVar[bool] = False
    """Whether a loss may exceed 1, because the method promises nothing."""
    takes_floor: ClassVar[bool] = False
    rule: ClassVar[str] = "brier"
    most_rate: ClassVar[float | None] = None
    """None for a method that has no rate."""
    default_rate: ClassVar[float | None] = None
    """None also where it depends on the contest."""

    def __init__(self, scores: Scores, rate: float | None) -> None:
        self.scores, self.rate = scores, rate

    @classmethod
    def bound(cls, rate: float | None) -> float | None:
        """How far from the belief a best report can be, where that is proved."""
        return None

    @classmethod
    def promise(cls, rate: float | None) -> str:
        """The guarantee's promise, with whatever the rate adds to it."""
        return cls.guarantee.promise

    @cached_property
    def tickets(self) -> list[int] | None:
        """Whole numbers in proportion to the shares of the purse. None if no one set of tickets decides it."""
        raise NotImplementedError

    @cached_property
    def shares(self) -> list[float]:
        """Each forecaster's share of the purse, or chance of it."""
        assert self.tickets is not None
        return shares_of(self.tickets)

    def draw(self, urn: Urn) -> list[Draw]:
        """A lottery's draws. The last one awards the purse."""
        assert self.tickets is not None
        return [urn.draw(PRIZE, self.scores.names, list(accumulate(self.tickets)))]

    def notes(self) -> list[PrizeNote]:
        """What the organiser should know about this result."""
        return []

    def payout_columns(self, purse: float, draws: Sequence[Draw]) -> dict[str, list[Any]]:
        """The method's own columns in the table of payouts."""
        return {}

    def breakdown_rows(self) -> Ints:
        """The places among the panel's forecasts of those that bear on the prize, in the order to show them."""
        return self.scores.counted

    def breakdown_columns(self, purse: float) -> dict[str, Floats]:
        """The method's own columns in the breakdown, with an item for each of the panel's forecasts."""
        return {}

    def explanation(self, payout: Payout, purse: float, draws: Sequence[Draw]) -> str:
        """How the rows of one forecaster's breakdown lead to their payout."""
        score = self.scores.totals[payout.place] / self.scores.points_per_score
        return (
            f"The scores sum to {score:+,.4f}, which under {self.name} earns {payout.share:.4%} of the purse: "
            f"{payout.paid}."
        )


def shares_of(tickets: Sequence[int]) -> list[float]:
    total = sum(tickets)
    return [held / total for held in tickets]
