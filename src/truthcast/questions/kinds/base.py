"""What every kind of question can do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.questions.losses import CHANCES, Shape, losses_of

if TYPE_CHECKING:
    from truthcast.scoring.rules import Rule


class Kind(ABC):
    """Owns what differs between questions: checking a forecast and an outcome, the loss, and how both are shown.

    Inside truthcast a forecast is `width` numbers and an outcome is one. The `read_` methods make those from what
    a user gave, and their refusals start with `label`. The `plain_` methods give them back as JSON values, which
    `read_` accepts again, and the `show_` methods as text for people.
    """

    name: ClassVar[str]
    form: ClassVar[int] = CHANCES
    options: tuple[str, ...] | None

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def read_forecast(self, given: Any, label: str = "The forecast") -> list[float]: ...

    @abstractmethod
    def read_outcome(self, given: Any, label: str = "The outcome") -> float: ...

    @abstractmethod
    def plain_forecast(self, values: Sequence[float]) -> Any: ...

    @abstractmethod
    def plain_outcome(self, number: float) -> Any: ...

    @abstractmethod
    def show_forecast(self, values: Sequence[float]) -> str: ...

    @abstractmethod
    def show_outcome(self, number: float) -> str: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The arguments from which `kind_of` makes this kind again."""

    def shape(self) -> Shape:
        return Shape(self.form, self.width, np.zeros(0), math.nan, math.nan, False)

    def losses(self, rule: "Rule", forecasts: Any, outcome: float) -> Floats:
        """The loss of each of these forecasts, which have been read already."""
        values = np.asarray(forecasts, np.float64).reshape(-1)
        losses = np.empty(len(values) // self.width)
        losses_of(rule, self.shape(), values, outcome, losses)
        return losses


def labelled(given: Any) -> Any:
    """A mapping or a pandas row as a dictionary; anything else as it is."""
    return dict(given.items()) if hasattr(given, "items") else given
