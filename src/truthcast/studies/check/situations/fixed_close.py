"""A question of any kind that closes on a set date, with other questions before, beside and after it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.questions.kinds import Kind, Number, Ordered
from truthcast.studies.check.beliefs import Belief, Direction, belief_behind, directions, spread_of
from truthcast.studies.check.situations.base import AnsweredOnce, listed
from truthcast.studies.check.verdict import spoken
from truthcast.studies.check.worlds import YES_NO, Forecasts, Past, Played, Said, World, all_at_once

When = Literal["sooner", "beside", "later"]
_TIMINGS: dict[When, str] = {
    "sooner": "Another question overlaps it and resolves first",
    "beside": "Another question overlaps it and resolves next",
    "later": "A further question follows",
}


class Other(NamedTuple):
    """A yes/no question that the liar answers honestly."""

    beliefs: Sequence[float]
    """The liar's chance of YES: one for each outcome of the question at issue, or just one if they are unrelated."""
    rivals: Sequence[float | None]
    when: When = "later"
    """Only on a later question does the liar know the outcome of the one at issue."""
    weight: float = 1.0


@dataclass(frozen=True)
class FixedClose(AnsweredOnce):
    belief: Said
    rivals: Forecasts
    others: Sequence[Other] = ()
    past: Sequence[Past] = ()
    kind: Kind = YES_NO
    grouped: bool = False
    """Whether the question and the others are in one group."""
    points: int = 2
    """How finely a belief about a number is drawn: see `belief_behind`."""

    @property
    def stakes_can_vary(self) -> bool:
        return bool(self.others)

    def features(self) -> dict[str, bool]:
        related = any(len(set(other.beliefs)) > 1 for other in self.others)
        number = self.kind if isinstance(self.kind, Number) else None
        return super().features() | {
            "later questions": any(other.when == "later" for other in self.others),
            "overlapping questions": any(other.when != "later" for other in self.others),
            "related questions": related and not self.grouped,
            "related questions in a group": self.grouped and bool(self.others),
            "multiple choice": bool(self.kind.options) and not isinstance(self.kind, Ordered),
            "ordered options": isinstance(self.kind, Ordered),
            "numbers with a declared range": number is not None and number.low is not None,
            "numbers with a range taken from the crowd": number is not None and number.low is None,
        }

    def directions(self) -> list[Direction]:
        said = self._everyone()
        return directions(self.kind, said[0], said[1:].mean(axis=0), spread_of(self.kind, said))

    def marks(self) -> list[float]:
        return super().marks() if self.kind == YES_NO else []

    def worlds(self, report: Said | None) -> Iterator[World]:
        said, belief = all_at_once([report, *self.rivals]), self._belief()
        for case, (outcome, chance) in enumerate(zip(belief.outcomes.tolist(), belief.chances.tolist(), strict=True)):
            at_issue = Played(said, outcome, closed=2, resolved=4, kind=self.kind, grouped=self.grouped)
            for outcomes in itertools.product((0, 1), repeat=len(self.others)):
                rest = [self._other(number, belief, case, ending) for number, ending in enumerate(outcomes)]
                yield World([at_issue, *(played for played, _ in rest)], [chance, *(given for _, given in rest)])

    def _everyone(self) -> Floats:
        return np.array([np.atleast_1d(said) for said in (self.belief, *self.rivals) if said is not None], float)

    def _belief(self) -> Belief:
        said = self._everyone()
        return belief_behind(self.kind, said[0], spread_of(self.kind, said), self.points)

    def _other(self, number: int, belief: Belief, case: int, outcome: int) -> tuple[Played, float]:
        """One of the others and its chance, when the question at issue has the outcome numbered `case`."""
        beliefs, rivals, when, weight = self.others[number]
        given = honest = beliefs[case if len(beliefs) > 1 else 0]
        if when != "later" and len(beliefs) > 1:
            honest = min(float(belief.chances @ beliefs), 1.0)
        closed, resolved = {"sooner": (1, 3), "beside": (3, 5), "later": (6 + number, 6 + number)}[when]
        played = Played(all_at_once([honest, *rivals]), outcome, closed, resolved, weight=weight, grouped=self.grouped)
        return played, given if outcome else 1 - given

    def story(self) -> Iterator[str]:
        yield self.beginning()
        if isinstance(self.kind, Number):
            low, high = self.kind.low, self.kind.high
            limits = "is taken from the forecasts" if low is None else f"is declared as {low:g} to {high:g}"
            yield f"The question asks for a number at the levels {listed(self.kind.levels)}. Its range {limits}."
        elif isinstance(self.kind, Ordered):
            yield "The question's options are ordered."
        yield f"The liar believes {spoken(self.belief)}. The rivals report {listed(self.rivals)}."
        for (beliefs, rivals, when, weight), alike in itertools.groupby(self.others):
            held, times = spoken(beliefs[0]), len(list(alike))
            if len(set(beliefs)) > 1:
                names = ["NO", "YES"] if len(beliefs) == 2 else [f"option {n}" for n in range(len(beliefs))]
                held = " and ".join(f"{spoken(b)} if this one is {n}" for b, n in zip(beliefs, names, strict=True))
            timing = _TIMINGS[when] + f", with weight {weight:g}" * (weight != 1) + f" ({times} times)" * (times > 1)
            yield f"{timing}: the liar believes {held}, and is honest there; the rivals report {listed(rivals)}."
        if self.grouped and self.others:
            yield "These questions are in one group."
