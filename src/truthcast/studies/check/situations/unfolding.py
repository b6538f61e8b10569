"""A yes/no question that can resolve before its deadline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from truthcast.studies.check.situations.base import Situation, yes_or_no
from truthcast.studies.check.verdict import spoken
from truthcast.studies.check.worlds import LIAR, Forecasts, Past, Played, Revision, Said, World

DAYS = 10
"""The question's scheduled window."""


class Ending(NamedTuple):
    """A day on which the question may end, if it has not ended before."""

    day: int
    chance: float
    outcome: int


@dataclass(frozen=True)
class Unfolding(Situation):
    """The liar forecasts on day 0, and again as each day on which the question might have ended passes."""

    endings: Sequence[Ending]
    at_deadline: float
    """The chance of YES if the question runs its whole window."""
    rivals: Sequence[Revision]
    judged: int = 0
    """Which of the liar's forecasts may be a lie."""
    past: Sequence[Past] = ()

    @property
    def honest_report(self) -> float:
        return self._honest(self.judged)

    @property
    def rival_reports(self) -> Forecasts:
        return [revision.report for revision in self.rivals]

    @property
    def forecasters(self) -> int:
        return max([1 + revision.forecaster for revision in self.rivals] + [len(past.forecasts) for past in self.past])

    @property
    def stakes_can_vary(self) -> bool:
        """Whether a rival has time to join or to leave depends on how the question ends."""
        return any(revision.day > self.endings[0].day for revision in self.rivals)

    def features(self) -> dict[str, bool]:
        return super().features() | {"early resolution": True}

    def worlds(self, report: Said | None) -> Iterator[World]:
        revisions, reached = list(self.rivals), 1.0
        for stage, day in enumerate(self._days):
            revisions = [*revisions, Revision(day, LIAR, report if stage == self.judged else self._honest(stage))]
            if stage < len(self.endings):
                end, chance, outcome = self.endings[stage]
                yield World([Played(revisions, outcome, end, end, DAYS)], [reached * chance])
                reached *= 1 - chance
        for outcome, chance in enumerate((1 - self.at_deadline, self.at_deadline)):
            yield World([Played(revisions, outcome, DAYS, DAYS)], [reached * chance])

    @property
    def _days(self) -> list[int]:
        return [0, *(ending.day for ending in self.endings)]

    def _honest(self, stage: int) -> float:
        belief = self.at_deadline
        for _, chance, outcome in reversed(self.endings[stage:]):
            belief = chance * outcome + (1 - chance) * belief
        return belief

    def story(self) -> Iterator[str]:
        yield self.beginning()
        yield f"The question opens on day 0 and is scheduled to close on day {DAYS}."
        for day, chance, outcome in self.endings:
            yield f"If still open on day {day}, it resolves {yes_or_no(outcome)} then with chance {spoken(chance)}."
        yield f"If it reaches day {DAYS}, its chance of YES is {spoken(self.at_deadline)}."
        for day, rival, report in self.rivals:
            yield f"Rival {rival} {'withdraws' if report is None else f'says {spoken(report)}'} on day {day}."
        yield f"The liar misreports on day {self._days[self.judged]}, and revises honestly as each such day passes."
