"""The situations in which one forecaster, "the liar", chooses one report and is otherwise honest."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from truthcast.questions.panel import NEVER, UNRESOLVED
from truthcast.studies.check.verdict import Report, spoken
from truthcast.studies.check.worlds import LIAR, Forecasts, Played, Revision, World, all_at_once

DAYS = 10
"""The scheduled window of a question that unfolds over time."""


class Past(NamedTuple):
    """A question that has already resolved."""

    forecasts: Forecasts
    outcome: int


class Other(NamedTuple):
    """A yes/no question that the liar answers honestly."""

    beliefs: Sequence[float]
    """The liar's chance of YES, given each outcome of the question being judged. Equal when independent."""
    rivals: Sequence[float | None]
    when: Literal["later", "sooner", "waiting"] = "later"
    """It comes later; or it closes with the question being judged, and resolves sooner or is still waiting."""


@dataclass(frozen=True)
class FixedClose:
    """The question closes on a set date. The liar values their share of the weight after all that resolves."""

    belief: Report
    rivals: Forecasts
    others: Sequence[Other] = ()
    past: Sequence[Past] = ()

    @property
    def forecasters(self) -> int:
        return 1 + len(self.rivals)

    @property
    def marks(self) -> Forecasts:
        return self.rivals

    @property
    def outcome_chances(self) -> Sequence[float]:
        return self.belief if isinstance(self.belief, list) else (1 - self.belief, self.belief)

    def worlds(self, report: Report) -> Iterator[World]:
        endings = [(UNRESOLVED,) if other.when == "waiting" else (0, 1) for other in self.others]
        for outcome, chance in enumerate(self.outcome_chances):
            judged = Played(all_at_once([report, *self.rivals]), outcome, 0, 2)
            for outcomes in itertools.product(*endings):
                rest = [self._other(number, outcome, ending) for number, ending in enumerate(outcomes)]
                yield World([judged, *(played for played, _ in rest)], [chance, *(given for _, given in rest)])

    def _other(self, number: int, judged_outcome: int, outcome: int) -> tuple[Played, float]:
        beliefs, rivals, when = self.others[number]
        given = beliefs[judged_outcome]
        chance = {1: given, 0: 1 - given, UNRESOLVED: 1.0}[outcome]
        if when == "later":
            return Played(all_at_once([given, *rivals]), outcome, 3 + number, 3 + number), chance
        before_knowing = min(math.fsum(map(math.prod, zip(self.outcome_chances, beliefs, strict=True))), 1.0)
        return Played(all_at_once([before_knowing, *rivals]), outcome, 0, 1 if when == "sooner" else NEVER), chance

    def story(self) -> Iterator[str]:
        yield _beginning(self.forecasters, self.past)
        yield f"The liar believes {spoken(self.belief)}. The rivals report {_listed(self.rivals)}."
        for beliefs, rivals, when in self.others:
            timing = {
                "later": "A further question follows",
                "sooner": "Another question closes with it and resolves first",
                "waiting": "Another question closes with it and is still waiting",
            }[when]
            held = spoken(beliefs[0])
            if len(set(beliefs)) > 1:
                names = ["NO", "YES"] if len(beliefs) == 2 else [f"option {n}" for n in range(len(beliefs))]
                held = " and ".join(f"{spoken(b)} if this one is {n}" for b, n in zip(beliefs, names, strict=True))
            yield f"{timing}: the liar believes {held}, and is honest there; the rivals report {_listed(rivals)}."


class Ending(NamedTuple):
    """A day on which the question may end, if it has not ended before."""

    day: int
    chance: float
    outcome: int


@dataclass(frozen=True)
class Unfolding:
    """A yes/no question that can resolve early. The liar forecasts on day 0, and again as each ending passes."""

    endings: Sequence[Ending]
    at_deadline: float
    """The chance of YES if the question runs its whole window."""
    rivals: Sequence[Revision]
    judged: int = 0
    """Which of the liar's forecasts may be a lie."""
    past: Sequence[Past] = ()

    @property
    def belief(self) -> float:
        return self._honest(self.judged)

    @property
    def forecasters(self) -> int:
        return max([1 + revision.forecaster for revision in self.rivals] + [len(past.forecasts) for past in self.past])

    @property
    def marks(self) -> Forecasts:
        return [revision.report for revision in self.rivals]

    def worlds(self, report: Report) -> Iterator[World]:
        revisions, reached = list(self.rivals), 1.0
        for stage, day in enumerate(self._days):
            revisions = [*revisions, Revision(day, LIAR, report if stage == self.judged else self._honest(stage))]
            if stage < len(self.endings):
                end, chance, outcome = self.endings[stage]
                yield World([Played(revisions, outcome, end, end, DAYS)], [reached * chance])
                reached *= 1 - chance
        for outcome, chance in enumerate((1 - self.at_deadline, self.at_deadline)):
            yield World([Played(revisions, outcome, DAYS, DAYS, DAYS)], [reached * chance])

    @property
    def _days(self) -> list[int]:
        return [0, *(ending.day for ending in self.endings)]

    def _honest(self, stage: int) -> float:
        belief = self.at_deadline
        for _, chance, outcome in reversed(self.endings[stage:]):
            belief = chance * outcome + (1 - chance) * belief
        return belief

    def story(self) -> Iterator[str]:
        yield _beginning(self.forecasters, self.past)
        yield f"The question opens on day 0 and is scheduled to close on day {DAYS}."
        for day, chance, outcome in self.endings:
            yield f"If still open on day {day}, it resolves {_word(outcome)} then with chance {spoken(chance)}."
        yield f"If it reaches day {DAYS}, its chance of YES is {spoken(self.at_deadline)}."
        for day, rival, report in self.rivals:
            yield f"Rival {rival} {'withdraws' if report is None else f'says {spoken(report)}'} on day {day}."
        yield f"The liar misreports on day {self._days[self.judged]}, and revises honestly as each such day passes."


Situation = FixedClose | Unfolding


def _beginning(forecasters: int, past: Sequence[Past]) -> str:
    start = f"{forecasters} forecasters start equal."
    if not past:
        return start
    runs = [(question, len(list(repeats))) for question, repeats in itertools.groupby(past)]
    told = (
        f"{_listed(forecasts)} and {_word(outcome)}" + (f" ({times} times)" if times > 1 else "")
        for (forecasts, outcome), times in runs
    )
    return f"{start} Past forecasts (the liar's first) and outcomes: {'; '.join(told)}."


def _listed(forecasts: Forecasts) -> str:
    return ", ".join("nothing" if report is None else spoken(report) for report in forecasts)


def _word(outcome: int) -> str:
    return "YES" if outcome else "NO"
