"""How a result was made: its settings, and the facts about its calendar that the guarantees turn on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truthcast.contest.result import Result
from truthcast.learners import LEARNERS
from truthcast.learners.base import Learner
from truthcast.questions.panel import NEVER
from truthcast.scoring.rules import RULES, as_rule

_MEANINGS = {
    "wsu": "The weighted-score update. Everyone starts level, and stakes part of their weight on each question "
    "that they answer. Weight passes from those whose loss was above the stake-weighted mean to those below it.",
    "elf": "Each question gives one point by lottery. A weight is the chance of having most points.",
    "equal": "Everyone keeps the same weight.",
    "steady": "How much is staked: a quarter of one's weight at first, and less as evidence builds.",
    "brier": "The squared error: 0 is perfect and 1 the worst. Saying 50% on a yes/no question loses 0.25.",
    "log": "The log loss, bounded and rescaled: 0 is perfect and 1 the worst.",
    "spherical": "One less the spherical score: 0 is perfect and 1 the worst.",
    "calibrated": "The consensus is the weighted mean, corrected for how the crowd erred on earlier questions.",
    "linear": "The consensus is the weighted mean of the forecasts.",
    "follow": "The consensus is the forecast of one forecaster, drawn by weight.",
    "final": "Each forecaster's last forecast before the close counts.",
    "average": "Each forecast counts for as long as it stood. Weight and skill are scored so; "
    "mean loss and the consensus use last forecasts.",
}
_PURPOSES = {
    "learner": "How losses become weights.",
    "rate": "How fast weights move.",
    "rule": "The organiser's own loss, from 0 (best) to 1.",
    "drift": "How far outcomes are taken to move towards the published probability.",
    "seed": "Fixes everything that is drawn at random.",
    "questions": "Some count for more than others in the weights. Losses and skill on this page count all alike.",
}


@dataclass(frozen=True, eq=False)
class Method:
    result: Result

    @property
    def learner(self) -> type[Learner]:
        return self.result.settings.learner_type

    @property
    def learner_name(self) -> str:
        """Anything that does not ship with truthcast is called "own", even if it inherits a name."""
        return self.learner.name if self.learner in LEARNERS.values() else "own"

    @property
    def rule(self) -> str:
        rule = as_rule(self.result.settings.rule)
        return rule.name if type(rule) in map(type, RULES.values()) else "own"

    @property
    def pool(self) -> str:
        return self.result.settings.pool_type.name

    @property
    def rate(self) -> str:
        rate = self.result.settings.rate
        return str(rate or self.learner.default_rate or "default")

    @property
    def has_skips(self) -> bool:
        return bool((self.result.records.answered < self.result.summary["questions"]).any())

    @property
    def is_weighted(self) -> bool:
        return self.result.panel is not None and self.result.panel.importance is not None

    @cached_property
    def overlap(self) -> int | None:
        """The most questions that had stakes on them at one instant. A stream does not remember."""
        panel = self.result.panel
        if panel is None:
            return None
        if panel.calendar is None:
            return 1
        answered = panel.sizes > 0
        begins, ends = (times[answered] for times in panel.calendar)
        if panel.history is not None:
            begins = panel.history.times[panel.history.starts[:-1][answered]]
        begins, ends = np.sort(begins[begins < NEVER - 1]), np.sort(ends)
        return int((np.searchsorted(begins, begins, "right") - np.searchsorted(ends, begins)).max(initial=1))

    @property
    def settings(self) -> dict[str, str]:
        settings = self.result.settings
        chosen = {"learner": self.learner_name, "rate": self.rate, "rule": self.rule, "pool": self.pool}
        timing = "average" if self.result.over_time else "final"
        return chosen | {"timing": timing, "drift": f"{settings.drift:g}", "seed": str(settings.seed)}

    def explained(self) -> list[tuple[str, str, str]]:
        """Each setting that had an effect, its value and what that means."""
        settings = self.settings | ({"questions": "weighted"} if self.is_weighted else {})
        idle = {
            "rate": self.learner_name in ("equal", "elf", "mlpol"),
            "drift": not self.result.settings.drift,
            "seed": self.pool != "follow" and self.learner_name not in ("elf", "own"),
        }
        meanings = {name: _MEANINGS.get(value) or _PURPOSES.get(name, "") for name, value in settings.items()}
        return [(name, value, meanings[name]) for name, value in settings.items() if not idle.get(name)]
