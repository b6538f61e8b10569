"""One learner against each kind of crowd, on one season."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import is_kernel_type
from truthcast.learners.base import Horizon
from truthcast.scoring.rules import as_rule
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.simulate.crowds import Behaviour
from truthcast.studies.simulate.playing import Record, play, samples, strategic_regret, work
from truthcast.studies.simulate.seasons import Season, WorldFunction, draw_season

MEASURES = ("regret", "mean_loss", "misreport", "distortion", "weight_gained")


@dataclass(frozen=True)
class Experiment:
    label: str
    tested: MechanismUnderTest
    crowds: Sequence[Behaviour]
    world: str | WorldFunction
    questions: int
    forecasters: int
    strategic: int
    seed: int

    def __call__(self, repeat: int) -> Floats:
        """A row of MEASURES for each crowd."""
        season = self._season(repeat)
        honest = self._play(season, season.beliefs)
        records = (self._lying(season, crowd) if crowd.strategy or crowd.responds else honest for crowd in self.crowds)
        return np.array([self._measures(season, record, honest) for record in records])

    @property
    def steps(self) -> int:
        size = (self.tested, self.questions, self.forecasters)
        lying = (crowd for crowd in self.crowds if crowd.strategy or crowd.responds)
        return work(*size) + sum(work(*size, self.strategic * crowd.responds) for crowd in lying)

    @property
    def anyone_responds(self) -> bool:
        return any(crowd.responds for crowd in self.crowds)

    @property
    def releases_the_gil(self) -> bool:
        """Whether the work can be compiled, because none of it is a user's own Python."""
        settings = self.tested.settings
        parts = (settings.learner_type, type(as_rule(settings.rule)), type(self.tested.reaction()))
        return all(map(is_kernel_type, parts))

    def refuse_if_impossible(self) -> None:
        """Raise for a rate that does not suit this size, or for best responses to weights that are sampled."""
        learner = self.tested.start(Horizon(self.questions, self.forecasters)).learner
        if not self.anyone_responds or is_kernel_type(type(learner)):
            return
        remedy = "A best response needs exact weights, as elf has in a small contest."
        if samples(self.tested, self.questions, self.forecasters):
            raise self.tested.sampled(remedy)
        season = self._season(0)
        self.tested.require_exact([play(self.tested, season, season.beliefs, reseed=n).weights for n in (0, 1)], remedy)

    def _season(self, repeat: int) -> Season:
        return draw_season(self.world, self.questions, self.forecasters, self.seed, repeat)

    def _lying(self, season: Season, crowd: Behaviour) -> Record:
        if crowd.responds:
            return play(self.tested, season, season.beliefs, self.strategic)
        return self._play(season, crowd.reports(season.beliefs, self.strategic))

    def _play(self, season: Season, reports: Floats) -> Record:
        return play(self.tested, season, reports, 0 if self.anyone_responds else None)

    def _measures(self, season: Season, record: Record, honest: Record) -> list[float]:
        return [
            strategic_regret(self.tested, season, record)[-1],
            record.losses.mean(),
            np.abs(record.reports - season.beliefs)[:, : self.strategic].mean(),
            np.abs(record.consensus - honest.consensus).mean(),
            (record.weights - honest.weights)[: self.strategic].sum() if self.strategic < self.forecasters else 0.0,
        ]
