"""How a result was made: what its learner, rule and pool declare, and the facts that the guarantees turn on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from truthcast.contest.paying.payouts import Prize
from truthcast.contest.result import Result
from truthcast.learners import LEARNERS
from truthcast.learners.base import Learner
from truthcast.pools.base import Pool
from truthcast.pools.ranges import SOURCES
from truthcast.questions.losses import CHANCES, NUMBERS, ORDERED_CHANCES
from truthcast.scoring.rules import RULES, Rule, as_rule

_LOSSES_ALONG_AN_AXIS = {
    ORDERED_CHANCES: (
        "ordered options",
        "ranked probability score",
        "The squared error of the chance of “this option or lower”, averaged over options, so a near miss costs less.",
    ),
    NUMBERS: (
        "numbers and dates",
        "quantile loss",
        "The miss at each level as a share of the question's range, so that questions in any units can be added up.",
    ),
}


@dataclass(frozen=True, eq=False)
class Circumstances:
    result: Result
    prize: Prize | None = None

    def of_learner(self, trait: str) -> Any:
        return _declared(self.result.settings.learner_type, trait, LEARNERS.values(), Learner)

    def of_rule(self, trait: str) -> Any:
        return _declared(type(as_rule(self.result.settings.rule)), trait, [*map(type, RULES.values())], Rule)

    @property
    def learner_is_the_organisers(self) -> bool:
        return self.result.settings.learner_type not in LEARNERS.values()

    @property
    def pool(self) -> type[Pool]:
        return self.result.settings.pool_type

    @cached_property
    def forms(self) -> set[int]:
        """Which of CHANCES, ORDERED_CHANCES and NUMBERS the questions ask for."""
        return {kind.form for kind in self.result.asked.kinds.distinct} or {CHANCES}

    @property
    def is_weighted(self) -> bool:
        return self.result.panel is not None and self.result.panel.importance is not None

    @cached_property
    def took_turns(self) -> bool | None:
        """Whether each scored question resolved before any forecast on the next was fixed. None without dates."""
        panel = self.result.panel
        if panel is None or panel.calendar is None:
            return None
        scored = (panel.sizes > 0) & (panel.outcomes >= 0)
        fixed, resolved = (times[scored] for times in panel.calendar)
        if panel.history is not None:  # over time, the first forecast already counts
            fixed = panel.history.times[panel.history.starts[:-1][scored]]
        return bool((np.sort(resolved)[:-1] < np.sort(fixed)[1:]).all())

    @cached_property
    def undeclared_ranges(self) -> dict[str, int]:
        """For each source of a range other than the organiser, in words, how many questions took theirs from it."""
        asked = self.result.asked
        if not asked.kinds.has_numbers:
            return {}
        undeclared = asked.kinds.numeric & np.isnan(asked.kinds.shapes.lows[asked.kinds.codes])
        counts = {words: int((undeclared & (asked.ranges["source"] == code)).sum()) for code, words in SOURCES.items()}
        return {words: count for words, count in counts.items() if count}

    @property
    def settings(self) -> dict[str, str]:
        settings = self.result.settings
        return {
            "learner": self.of_learner("name"),
            "rate": str(settings.rate or settings.named_rate or "default"),
            "rule": as_rule(settings.rule).name,
            "pool": self.pool.name,
            "timing": "average" if self.result.over_time else "final",
            "drift": f"{settings.drift:g}",
            "seed": str(settings.seed),
            "rank_by": self.rank_by,
        }

    @property
    def rank_by(self) -> str:
        wanted = self.result.presentation.rank_by
        return "weight" if wanted == "score" and not self.result.has_scores else wanted

    def explained(self) -> list[tuple[str, str, str]]:
        """Each setting that had an effect, its value and what that means."""
        settings, values = self.result.settings, self.settings
        timing = "Each forecaster's last forecast before the close counts."
        if self.result.over_time:
            timing = (
                "Each forecast counts for as long as it stood. Score, weight and skill are worked out so. "
                "Mean loss and the consensus use last forecasts."
            )
        meanings = {
            "rule": CHANCES in self.forms and self.of_rule("description"),
            "timing": timing,
            "learner": self.of_learner("description"),
            "rate": settings.named_rate is not None and "How fast weights move.",
            "pool": self.pool.description,
            "drift": settings.drift and "How far outcomes are taken to move towards the published chance.",
            "seed": (settings.seed or self.pool.draws) and "Fixes everything that is drawn at random.",
        }
        rows = [(name, values[name], meaning) for name, meaning in meanings.items() if meaning]
        if self.of_rule("score_along_axis") is Rule.score_along_axis:
            rows += [row for form, row in _LOSSES_ALONG_AN_AXIS.items() if form in self.forms]
        if self.is_weighted:
            meaning = "Some count for more than others in score, weight and pay. Losses and skill count all alike."
            rows.append(("questions", "weighted", meaning))
        return rows


def _declared(mechanism: type, trait: str, shipped: Collection[type], unknown: type) -> Any:
    """A user's subclass may have changed anything, so what it inherits from our own classes does not count."""
    owner = next(each for each in mechanism.__mro__ if trait in vars(each))
    is_borrowed = mechanism not in shipped and any(issubclass(ours, owner) for ours in shipped)
    return getattr(unknown if is_borrowed else mechanism, trait)
