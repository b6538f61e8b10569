"""What a forecaster wants more of: score, weight or pay. Each is read from the code that ships."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from truthcast._runtime.compiled import is_kernel_type
from truthcast.engine.replay import Replay
from truthcast.errors import InputError
from truthcast.prizes.methods import Terms
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import Panel
from truthcast.scoring.guarantees import Guarantee
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.search import TOLERANCE
from truthcast.studies.check.worlds import LIAR, Past, panel_of


@dataclass(frozen=True)
class Payoff(ABC):
    tested: MechanismUnderTest

    result: ClassVar[str]
    is_share: ClassVar[bool] = True
    tolerance: ClassVar[float] = TOLERANCE
    tries_skips: ClassVar[bool] = True
    from_engine: ClassVar[bool] = True
    """Whether `value` reads the engine's state, in which case a past can be played once and then continued."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    @abstractmethod
    def guarantee(self) -> Guarantee: ...

    @abstractmethod
    def value(self, panel: Panel, replay: Replay | None) -> float:
        """What the liar ends with."""

    @abstractmethod
    def earnings(self, honest: float, gain: float) -> str: ...

    def refusal(self, kind: Kind) -> InputError | None:
        """Why this kind of question cannot be valued, if it cannot."""
        return None

    @property
    def covers_related_questions(self) -> bool:
        return not self.guarantee.needs_independence

    @property
    def may_sample(self) -> bool:
        """Whether results could change with the seed, so that noise must be ruled out."""
        return False

    @property
    def needs_small_contests(self) -> bool:
        """Whether exact values are out of reach beyond a few forecasters and questions."""
        return False


class ScorePayoff(Payoff):
    result = "score"
    is_share = False
    label = "the score"
    guarantee = Guarantee("Honest forecasts maximise the expected score, however questions are related.", truthful=True)

    def value(self, panel: Panel, replay: Replay | None) -> float:
        assert replay is not None
        return float(replay.state.records.scores[LIAR])

    def earnings(self, honest: float, gain: float) -> str:
        return f"Honesty earns an expected score of {honest:.4g}{f', and the lie {honest + gain:.4g}' * (gain > 0)}."


class WeightPayoff(Payoff):
    result = "weight"
    tries_skips = False
    covers_related_questions = False  # weights are staked at resolution, whatever the learner

    @property
    def label(self) -> str:
        return f"the weight under {self.tested.settings.learner_type.name}"

    @property
    def guarantee(self) -> Guarantee:
        return self.tested.settings.learner_type.guarantee

    @property
    def may_sample(self) -> bool:
        return not is_kernel_type(self.tested.settings.learner_type)

    @property
    def needs_small_contests(self) -> bool:
        return self.tested.enumerates_draws or self.may_sample

    def value(self, panel: Panel, replay: Replay | None) -> float:
        assert replay is not None
        return float(replay.weights()[LIAR])

    def earnings(self, honest: float, gain: float) -> str:
        return f"Honesty earns an expected share of {honest:.4g}{'; the gain is on top' * (gain > 0)}."


@dataclass(frozen=True)
class PayPayoff(Payoff):
    """The engine is played only where the consensus moves an outcome or an action."""

    terms: Terms

    result = "pay"
    tolerance = 1e-11  # prizes round each loss to whole points of 1e-12
    from_engine = False

    @property
    def label(self) -> str:
        return f"the pay under {self.terms.method.name}"

    @property
    def guarantee(self) -> Guarantee:
        return self.terms.method.guarantee._replace(promise=self.terms.method.promise(self.terms.rate))

    def refusal(self, kind: Kind) -> InputError | None:
        try:
            self.terms.check_kind(kind, "the question at issue")
        except InputError as refusal:
            return refusal
        return None

    @cached_property
    def needs_small_contests(self) -> bool:
        """Where no one set of tickets decides the prize, chances are sampled in all but small contests."""
        terms = replace(self.terms, drift=0.0)
        return terms.divide(panel_of([Past([0.5, 0.5], 1).played(1)], 2)).tickets is None

    def value(self, panel: Panel, replay: Replay | None) -> float:
        if not panel.counted_weights().any():  # an action was chosen outright, and there is nothing to pay on
            return 1 / len(panel.forecasters)
        if self.terms.drift:
            assert replay is not None
            panel = replace(panel, published=replay.table.consensus)
        return float(self.terms.expected_shares(panel)[LIAR])

    def earnings(self, honest: float, gain: float) -> str:
        return (
            f"Honesty is expected to earn {honest:.4%} of the purse{f', and the lie {honest + gain:.4%}' * (gain > 0)}."
        )
