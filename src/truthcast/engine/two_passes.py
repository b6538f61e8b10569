"""Play a stretch of a contest twice, so that a `TwoPassLearner` can work out all its weights in between."""

from collections.abc import Callable

from truthcast.engine.state import EngineState
from truthcast.learners.two_pass import EventRecorder, TwoPassLearner
from truthcast.questions.panel import Panel

FEWEST_STEPS = 1000
"""Below this a second pass costs more than it saves."""


def play_in_passes(
    play: Callable[[EngineState], None], state: EngineState, panel: Panel, steps: int, journal: bool
) -> None:
    """Call `play` on the state, with a recorder in place of its learner where that is quicker."""
    learner = state.learner
    # Under drift the losses depend on the consensus, and so on the weights.
    if not isinstance(learner, TwoPassLearner) or state.drift or steps < FEWEST_STEPS:
        return play(state)
    # Each question is weighed at its close and settled. A journal also weighs it before and after that.
    events = 4 if journal else 2
    recorder = EventRecorder.blank(events * len(panel.questions), events * int(panel.starts[-1]))
    play(state._replace(learner=None).copy()._replace(learner=recorder))  # type: ignore[arg-type]
    learner.follow(recorder.rewind())
    return play(state._replace(learner=recorder))
