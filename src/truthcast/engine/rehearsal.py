"""Play a stretch of a contest twice, so that a `Rehearsed` learner can work out all its weights in between."""

from collections.abc import Callable
from copy import deepcopy

from truthcast.engine.mechanism import Mechanism
from truthcast.learners.tape import Rehearsed, Tape
from truthcast.questions.panel import Panel

FEWEST_STEPS = 1000
"""Below this a second pass costs more than it saves."""


def play_rehearsed(play: Callable[[Mechanism], None], mechanism: Mechanism, panel: Panel, steps: int) -> None:
    """Call `play` on the mechanism, with a tape in place of its learner where that is quicker."""
    learner = mechanism.learner
    # Under drift the losses depend on the consensus, and so on the weights.
    if not isinstance(learner, Rehearsed) or mechanism.drift or steps < FEWEST_STEPS:
        return play(mechanism)
    # Each seat is weighed at the close and settled. Over time it is also weighed alone, when it enters.
    seats = int(panel.starts[-1])
    entries = 0 if panel.history is None else seats
    tape = Tape.blank(2 * len(panel.questions) + entries, 2 * seats + entries)
    play(mechanism._replace(learner=tape, pool=deepcopy(mechanism.pool), records=deepcopy(mechanism.records)))
    learner.follow(tape.rewind())
    return play(mechanism._replace(learner=tape))
