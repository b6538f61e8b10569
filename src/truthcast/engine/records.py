"""Each forecaster's running totals, from which the leaderboard is made. They never affect a weight."""

from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast.questions.question import Everyone, Some

SEEN, ANSWERED, LOSS, REGRET, SKILL, SKILL_SQUARES, ALONE, COVERED = range(8)
RECORD_ROWS = 8


class Records(NamedTuple):
    totals: Floats
    """As `totals[row, forecaster]`."""
    seen: Ints
    """One number: how many forecasters have been admitted."""

    @classmethod
    def start(cls, forecasters: int = 0) -> Self:
        return cls(np.zeros((RECORD_ROWS, forecasters)), np.zeros(1, np.int64))

    def grown(self, forecasters: int) -> Self:
        return self._replace(totals=np.pad(self.totals, ((0, 0), (0, forecasters - self.totals.shape[1]))))


@kernel
def record_losses(records: Records, who: Some | Everyone, losses: Floats, consensus_loss: float) -> None:
    totals = records.totals
    for seat in range(len(losses)):
        forecaster, loss = who.at(seat), losses[seat]
        totals[ANSWERED, forecaster] += 1.0
        totals[LOSS, forecaster] += loss
        if consensus_loss == consensus_loss:
            totals[REGRET, forecaster] += consensus_loss - loss


@kernel
def record_skill(records: Records, who: Some | Everyone, scores: Floats, base: float, slope: float) -> None:
    """Add `base + slope * score` to each seat's skill, unless there was nobody to compare with."""
    totals = records.totals
    if len(scores) == 1:
        totals[ALONE, who.at(0)] += 1.0
        return
    for seat in range(len(scores)):
        forecaster, skill = who.at(seat), base + slope * scores[seat]
        totals[SKILL, forecaster] += skill
        totals[SKILL_SQUARES, forecaster] += skill * skill


@kernel
def record_skill_at_close(records: Records, who: Some | Everyone, losses: Floats) -> None:
    """Skill on one question is the others' mean loss, less one's own."""
    total = 0.0
    for seat in range(len(losses)):
        total += losses[seat]
    per_other = 1 / max(len(losses) - 1, 1)
    record_skill(records, who, losses, total * per_other, -1 - per_other)
