"""The mechanism under test, and the world that it runs in."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.engine.settings import Settings
from truthcast.engine.state import EngineState
from truthcast.errors import InputError
from truthcast.learners.base import Horizon
from truthcast.performative.responses import Drift, Response, ResponseFunction, Reversion, as_response
from truthcast.pools.follow import Follow, follow
from truthcast.questions.question import Question
from truthcast.studies.check.search import TOLERANCE


def response_and_drift(
    response: str | Response | ResponseFunction | None, alpha: float | None, corrected: bool, drift: float | None
) -> tuple[Response | None, float]:
    """How outcomes answer the consensus, and the drift that the mechanism corrects for."""
    if response is None:
        if alpha is None and not drift:
            if corrected:
                raise InputError("There is nothing to correct. Give the response drift and its alpha.")
            return None, 0.0
        response, alpha = "drift", drift if alpha is None else alpha
    chosen = as_response(response, alpha)
    if isinstance(chosen, Drift) and np.ndim(chosen.alpha):
        raise InputError("Give a single number as alpha.")
    if drift is not None or not corrected:
        return chosen, drift or 0.0
    if not isinstance(chosen, Drift):
        raise InputError(f"There is a correction only for drift, and this response is {chosen.name}.")
    return chosen, chosen.alpha


def ignores_the_seed(by_seed: ArrayLike) -> bool:
    """Whether results, with a row for each seed, differ by no more than rounding."""
    return not np.any(np.ptp(np.asarray(by_seed), axis=0) > TOLERANCE / 10)


class ScriptedFollow(Follow):
    """Follows the seat that is already written in `question.drawn`, so that every draw can be tried in turn."""

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        follow(question, weights, int(question.drawn["seat"]))


class Reaction(NamedTuple):
    """A response in a form that compiled code can use. Exact for the paper's, which are quadratic."""

    table: Floats
    """The chance of YES for the beliefs 0 and 1 (rows) and the published values 0, ½ and 1 (columns)."""

    @kernel
    def chance_of_yes(self, published: float, belief: float) -> float:
        """A line through the two beliefs, and then a parabola through the three published values."""
        table = self.table
        low = table[0, 0] + belief * (table[1, 0] - table[0, 0])
        middle = table[0, 1] + belief * (table[1, 1] - table[0, 1])
        high = table[0, 2] + belief * (table[1, 2] - table[0, 2])
        chance: float = low + published * (high - low + (1 - published) * (4 * middle - 2 * (low + high)))
        return chance


class _OwnReaction(Reaction):
    plain_python = True
    response: Response

    def chance_of_yes(self, published: float, belief: float) -> float:
        return float(self.response.chance(published, belief))


@dataclass(frozen=True)
class MechanismUnderTest:
    settings: Settings
    response: Response | None = None
    """How outcomes answer the consensus, if they do."""

    @property
    def enumerates_draws(self) -> bool:
        """Whether who is followed can matter to a weight: through the learner, or through the outcome."""
        return self.settings.learner_type.bandit or (self.settings.pool_type.draws and self.response is not None)

    def start(self, horizon: Horizon, reseed: int = 0) -> EngineState:
        """`reseed` is added to the learner's own seed. It leaves the draws of whom to follow as they were."""
        return replace(self.settings, seed=self.settings.seed + reseed).start(horizon).grown(horizon.forecasters)

    def require_exact(self, by_seed: ArrayLike, remedy: str) -> None:
        """Refuse a learner whose results differ between seeds, for its noise could read as a lie."""
        if not ignores_the_seed(by_seed):
            raise self.sampled(remedy)

    def sampled(self, remedy: str) -> InputError:
        return InputError(
            f"The weights of {self.settings.learner_type.name} are sampled here: they change from run to run or "
            f"with the seed, so a gain could not be told from noise. {remedy}"
        )

    def reaction(self) -> Reaction:
        response = self.response or Drift(0.0)
        if type(response) in (Drift, Reversion):
            return Reaction(response.chance(np.array([0.0, 0.5, 1.0]), np.array([[0.0], [1.0]])))
        own = _OwnReaction(np.zeros((2, 3)))
        own.response = response
        return own
