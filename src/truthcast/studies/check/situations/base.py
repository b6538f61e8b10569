"""What the search needs to know of a situation."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from truthcast.questions.kinds import Kind
from truthcast.studies.check.beliefs import Direction, one_chance
from truthcast.studies.check.verdict import spoken
from truthcast.studies.check.worlds import Forecasts, Past, Said, World


class Situation(ABC):
    """Subclasses are dataclasses, whose fields are enough to work a gain out again."""

    past: Sequence[Past] = ()

    @property
    @abstractmethod
    def honest_report(self) -> Said: ...

    @property
    @abstractmethod
    def rival_reports(self) -> Forecasts:
        """On the question at issue."""

    @abstractmethod
    def worlds(self, report: Said | None) -> Iterator[World]:
        """Every way in which things can turn out, if the liar reports this."""

    @abstractmethod
    def story(self) -> Iterator[str]: ...

    @property
    def forecasters(self) -> int:
        return 1 + len(self.rival_reports)

    @property
    def stakes_can_vary(self) -> bool:
        """Whether what rides on the report can depend on the outcome, as it cannot on one wager by itself."""
        return False

    def features(self) -> dict[str, bool]:
        """What the situation includes, for the sentence on what was searched."""
        return {"histories": bool(self.past), "skips": None in self.rival_reports}

    def directions(self) -> list[Direction]:
        return [partial(one_chance, 0)]

    def marks(self) -> list[float]:
        """Places on the line of reports at which what a report earns may jump: the rivals' chances of YES."""
        return sorted({report for report in self.rival_reports if isinstance(report, float)})

    def scenario(self) -> dict[str, Any]:
        scenario: dict[str, Any] = _plain(vars(self))
        return scenario

    def beginning(self) -> str:
        start = f"{self.forecasters} forecasters start equal."
        if not self.past:
            return start
        runs = [(question, len(list(repeats))) for question, repeats in itertools.groupby(self.past)]
        told = (
            f"{listed(forecasts)} and {yes_or_no(outcome)}" + (f" ({times} times)" if times > 1 else "")
            for (forecasts, outcome), times in runs
        )
        return f"{start} Past forecasts (the liar's first) and outcomes: {'; '.join(told)}."


class AnsweredOnce(Situation):
    """Nobody revises, so the liar has one `belief` and the `rivals` one report each."""

    belief: Said
    rivals: Forecasts

    @property
    def honest_report(self) -> Said:
        return self.belief

    @property
    def rival_reports(self) -> Forecasts:
        return self.rivals


def listed(forecasts: Forecasts) -> str:
    """A run of equal reports is given once.

    >>> listed([0.2, None]), listed([0.5] * 19)
    ('0.2, nothing', '0.5 (all 19)')
    """
    told = ["nothing" if report is None else spoken(report) for report in forecasts]
    return f"{told[0]} (all {len(told)})" if len(told) > 3 and len(set(told)) == 1 else ", ".join(told)


def yes_or_no(outcome: int) -> str:
    return "YES" if outcome else "NO"


def _plain(value: Any) -> Any:
    """JSON values, in which named tuples keep their names."""
    if isinstance(value, Kind):
        return {"name": value.name, **value.to_dict()}
    fields = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(fields, dict):
        return {name: _plain(item) for name, item in fields.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
