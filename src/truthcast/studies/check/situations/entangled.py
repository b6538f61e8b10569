"""Situations in which what the liar has at stake on a question depends on how it turns out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from truthcast.studies.check.situations.base import AnsweredOnce, listed
from truthcast.studies.check.verdict import spoken
from truthcast.studies.check.worlds import Past, Played, Said, World, all_at_once

LIAR_BETWEEN, RIVALS_BETWEEN = 0.8, 0.7
"""What is said on the questions that pass while a NO is awaited. They all resolve YES, so the liar's weight grows."""


@dataclass(frozen=True)
class _YesOrNo(AnsweredOnce):
    belief: float
    rivals: Sequence[float]
    questions: int

    @property
    def stakes_can_vary(self) -> bool:
        return True

    def story(self) -> Iterator[str]:
        yield self.beginning()
        yield f"The liar believes {spoken(self.belief)}. The rivals report {listed(self.rivals)}."


@dataclass(frozen=True)
class Agreeing(_YesOrNo):
    """Overlapping questions that always resolve alike. Everyone says the same on each of them, the liar too."""

    grouped: bool = False

    def features(self) -> dict[str, bool]:
        return {"overlapping questions": True, f"related questions{' in a group' * self.grouped}": True}

    def worlds(self, report: Said | None) -> Iterator[World]:
        said = all_at_once([report, *self.rivals])
        for outcome, chance in enumerate((1 - self.belief, self.belief)):
            played = [Played(said, outcome, 1, 2 + number, grouped=self.grouped) for number in range(self.questions)]
            yield World(played, [chance])

    def story(self) -> Iterator[str]:
        yield from super().story()
        yield (
            f"The same is said on {self.questions} overlapping questions that always resolve alike. "
            f"They are {'in one group' if self.grouped else 'not grouped'}."
        )


@dataclass(frozen=True)
class LateNo(_YesOrNo):
    """A YES is known at once, and a NO only after `questions` others have resolved."""

    on_settling: bool = False
    """Whether the liar values what they hold as soon as the question resolves, and not at the end."""

    def worlds(self, report: Said | None) -> Iterator[World]:
        said, other = all_at_once([report, *self.rivals]), Past([LIAR_BETWEEN, *[RIVALS_BETWEEN] * len(self.rivals)], 1)
        between, deadline = [other.played(2 + number) for number in range(self.questions)], 2 + self.questions
        early, late = Played(said, 1, 1, 1, deadline), Played(said, 0, 1, deadline, deadline)
        yield World([early] if self.on_settling else [early, *between], [self.belief])
        yield World([late, *between], [1 - self.belief])

    def story(self) -> Iterator[str]:
        yield from super().story()
        yield (
            f"A YES resolves at once, and a NO only after {self.questions} other questions. On those the liar says "
            f"{LIAR_BETWEEN}, the rivals say {RIVALS_BETWEEN}, and the outcome is YES."
        )
        yield f"The liar values what they hold {'as soon as it resolves' if self.on_settling else 'after them all'}."
