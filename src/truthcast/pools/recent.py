"""Averages that favour recent questions, and treat those that resolve together alike in any order."""

import numpy as np

from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, padded, record_type

AVERAGE = record_type("mean", "weight", "instant")
"""`weight` is how many questions the mean counts for, and `instant` is when it last changed."""


@kernel
def remember(average: Scalars, value: float, weight: float, memory: float, instant: float) -> None:
    """Take in one value. Those of all earlier instants together count for at most `memory` questions."""
    total = weight + (average["weight"] if average["instant"] == instant else min(average["weight"], memory))
    average["mean"] += (value - average["mean"]) * (weight / total)
    average["weight"], average["instant"] = total, instant


def with_room(records: np.ndarray, count: int) -> np.ndarray:
    """At least this many records, the new ones blank. The room doubles, so adding one at a time stays cheap."""
    return records if count <= len(records) else padded(records, max(count, 2 * len(records)))
