"""One learner against each kind of crowd, on one season."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import is_kernel_type
from truthcast.learners.base import Horizon
from truthcast.scoring.rules import as_rule
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.plan.crowd import stretched
from truthcast.studies.simulate.playing import Record, play, samples, strategic_regret, work
from truthcast.studies.simulate.seasons import Season, draw_season

HONEST, EXAGGERATE, BEST_RESPOND = CROWDS = ("honest", "exaggerate", "best-respond")
MEASURES = ("regret", "mean_loss", "misreport", "distortion", "weight_gained")


@dataclass(frozen=True)
class Experiment:
    label: str
    tested: MechanismUnderTest
    crowds: Sequence[str]
    world: str
    questions: int
    forecasters: int
    strategic: int
    exaggeration: float
    seed: int

    def __call__(self, repeat: int) -> Floats:
        """A row of MEASURES for each crowd."""
        season = self._season(repeat)
        honest = self._play(season, season.beliefs)
        records = (honest if crowd == HONEST else self._lying(season, crowd) for crowd in self.crowds)
        return np.array([self._measures(season, record, honest) for record in records])

    @property
    def steps(self) -> int:
        size = (self.tested, self.questions, self.forecasters)
        return sum(work(*size, self.strategic * (crowd == BEST_RESPOND)) for crowd in {HONEST, *self.crowds})

    @property
    def releases_the_gil(self) -> bool:
        """Whether the work can be compiled, because none of it is a user's own Python."""
        settings = self.tested.settings
        parts = (settings.learner_type, type(as_rule(settings.rule)), type(self.tested.reaction()))
        return all(map(is_kernel_type, parts))

    def refuse_if_impossible(self) -> None:
        """Raise for a rate that does not suit this size, or for best responses to weights that are sampled."""
        learner = self.tested.start(Horizon(self.questions, self.forecasters)).learner
        if BEST_RESPOND not in self.crowds or is_kernel_type(type(learner)):
            return
        remedy = "A best response needs exact weights, as elf has in a small contest."
        if samples(self.tested, self.questions, self.forecasters):
            raise self.tested.sampled(remedy)
        season = self._season(0)
        self.tested.require_exact([play(self.tested, season, season.beliefs, reseed=n).weights for n in (0, 1)], remedy)

    def _season(self, repeat: int) -> Season:
        return draw_season(self.world, self.questions, self.forecasters, self.seed, repeat)

    def _lying(self, season: Season, crowd: str) -> Record:
        if crowd == BEST_RESPOND:
            return play(self.tested, season, season.beliefs, self.strategic)
        reports = season.beliefs.copy()
        reports[:, : self.strategic] = stretched(reports[:, : self.strategic], self.exaggeration)
        return self._play(season, reports)

    def _play(self, season: Season, reports: Floats) -> Record:
        return play(self.tested, season, reports, 0 if BEST_RESPOND in self.crowds else None)

    def _measures(self, season: Season, record: Record, honest: Record) -> list[float]:
        return [
            strategic_regret(self.tested, season, record)[-1],
            record.losses.mean(),
            np.abs(record.reports - season.beliefs)[:, : self.strategic].mean(),
            np.abs(record.consensus - honest.consensus).mean(),
            (record.weights - honest.weights)[: self.strategic].sum() if self.strategic < self.forecasters else 0.0,
        ]
