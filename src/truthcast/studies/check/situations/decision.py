"""A decision: one yes/no question for each action, of which only that of the action taken resolves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from truthcast._runtime.arrays import Floats
from truthcast.prizes.actions import action_chances, price_of_exploring
from truthcast.studies.check.beliefs import Direction, one_chance
from truthcast.studies.check.situations.base import AnsweredOnce, listed
from truthcast.studies.check.verdict import spoken
from truthcast.studies.check.worlds import Past, Played, Said, World, all_at_once

EXPLORE = 0.1


class Procedure(NamedTuple):
    """How an organiser chooses the action, and scores its question."""

    story: str
    steered: bool = True
    """Whether the consensus has a say in the choice."""
    drawn: bool = False
    recorded: bool = False
    """Whether the actions' chances are given with the outcomes, so that they set what the question counts for."""


PROCEDURES = {
    "in-full": Procedure("The action with the best consensus is taken, and its question counts in full."),
    "drawn-in-full": Procedure("The action is drawn, and its question counts in full.", drawn=True),
    "drawn": Procedure("The action is drawn, and its question is weighted by its chance.", drawn=True, recorded=True),
    "sealed": Procedure("The forecasts stay sealed until the action is taken, which counts in full.", steered=False),
    "outright": Procedure("The action with the best consensus is taken, and counts for nothing.", recorded=True),
}


@dataclass(frozen=True)
class DecisionAhead(AnsweredOnce):
    """A higher chance of YES is better. A report holds a chance of YES for each action."""

    belief: list[float]
    rivals: Sequence[list[float]]
    procedure: str
    explore: float = EXPLORE
    past: Sequence[Past] = ()

    def features(self) -> dict[str, bool]:
        return super().features() | {"decisions": True}

    def directions(self) -> list[Direction]:
        return [partial(one_chance, action) for action in range(len(self.belief))]

    def worlds(self, report: Said | None) -> Iterator[World]:
        """Which action is the favourite is known only once a world is played, so there are worlds for each."""
        actions, procedure = range(len(self.belief)), PROCEDURES[self.procedure]
        own = report if isinstance(report, list) else [None] * len(actions)
        said = [all_at_once([own[action], *(rival[action] for rival in self.rivals)]) for action in actions]
        for favourite in actions if procedure.steered else actions[:1]:
            chances = self._chances([float(action == favourite) for action in actions])
            recorded = chances if procedure.recorded else [math.nan] * len(actions)
            for taken in filter(chances.__getitem__, actions):
                for outcome, chance in enumerate((1 - self.belief[taken], self.belief[taken])):
                    branches = [
                        Played(said[action], outcome if action == taken else None, 1, 2, branch_chance=recorded[action])
                        for action in actions
                    ]
                    yield World(branches, [chance], partial(self._chance_of, favourite, chances[taken]))

    def _chances(self, consensus: Sequence[float]) -> list[float]:
        procedure, count = PROCEDURES[self.procedure], len(consensus)
        if not procedure.steered:
            return [1 / count] * count
        if not procedure.drawn:
            return [float(action == _favourite(consensus)) for action in range(count)]
        named = {str(action): merit for action, merit in enumerate(consensus)}
        return list(action_chances(named, higher_is_better=True, explore=self.explore).values())

    def _chance_of(self, favourite: int, chance: float, consensus: Floats) -> float:
        return chance if not PROCEDURES[self.procedure].steered or _favourite(consensus.tolist()) == favourite else 0.0

    def story(self) -> Iterator[str]:
        procedure = PROCEDURES[self.procedure]
        yield self.beginning()
        yield f"A decision has {len(self.belief)} actions, and asks the chance of success under each."
        yield f"The liar believes {spoken(self.belief)}. The rivals report {listed(self.rivals)}."
        yield procedure.story
        if procedure.drawn and procedure.recorded:
            yield price_of_exploring(self.explore, len(self.belief))


def _favourite(consensus: Sequence[float]) -> int:
    return max(range(len(consensus)), key=consensus.__getitem__)
