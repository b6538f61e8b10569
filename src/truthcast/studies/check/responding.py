"""A forecaster's expected share of the weight just after one question, fast enough for whole crowds.

The question is taken to close and resolve at once, from any state of a contest, with the others' reports as they
stand. Each trial settles it on the real learner, which is then put back as it was.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import is_kernel_type, kernel
from truthcast._runtime.state import Scalars, copied, scalars
from truthcast.engine import steps
from truthcast.engine.state import EngineState
from truthcast.engine.table import QuestionTable, question_at
from truthcast.learners.base import Learner
from truthcast.pools.follow import follow
from truthcast.questions.question import Everyone, Question
from truthcast.studies.check.mechanism import MechanismUnderTest, Reaction
from truthcast.studies.check.search import GRID, climb

PRECISION = 1e-5
TRIALS = len(GRID) + 3
"""The reports that are tried when there is no lie. Closing in on one takes about twenty more."""


class NextShare(NamedTuple):
    state: EngineState
    memory: Floats
    """Holds all of the learner's arrays, so that compiled code can save and restore any learner."""
    saved: Floats
    table: QuestionTable
    """Trials write in it, and put the forecasts back afterwards."""
    work: steps.Workspace
    weights: Floats
    everyone: Everyone
    reaction: Reaction
    publishes: bool
    """Whether the consensus matters, because it moves the outcome."""
    draws: bool
    """Whether it matters who is followed."""
    focus: Scalars
    """The "question" and "seat" being tried, that seat's "belief" if it is yes/no, and how many "forecasters" will
    have answered a scored question once it is settled."""

    @kernel
    def save_learner(self) -> None:
        _copy(self.memory, self.saved)

    @kernel
    def restore_learner(self) -> None:
        _copy(self.saved, self.memory)

    @kernel
    def worth(self, report: float) -> float:
        """The expected share from this report on a yes/no question."""
        number, belief, expected = int(self.focus["question"]), self.focus["belief"], 0.0
        self.table.forecasts[self.table.cells[number] + int(self.focus["seat"])] = report
        seats = self.table.starts[number + 1] - self.table.starts[number]
        for case in range(2 * (seats if self.draws else 1)):
            followed, outcome = divmod(case, 2)
            self.set_outcome(float(outcome))
            self.restore_learner()
            trial, question = self.state, question_at(self.table, number)
            chance = self.chance_of_following(trial, question, followed)
            if self.publishes and not self.draws:
                steps.close(trial, question, 1, self.work)
            yes = self.reaction.chance_of_yes(question.consensus[0], belief) if self.publishes else belief
            chance *= yes if outcome else 1 - yes
            if chance > 0:
                losses = self.work.losses[:seats]
                trial.rule.score(question.forecasts, 1, outcome, losses)
                if trial.drift > 0:
                    steps.correct(trial, question, question.forecasts, losses, self.work)
                expected += chance * self.share_after(trial, question, losses)
        return expected

    @kernel
    def set_outcome(self, outcome: float) -> None:
        number = int(self.focus["question"])
        if len(self.table.happened):
            self.table.happened[number] = outcome
        else:
            self.table.outcomes[number] = int(outcome)

    @kernel
    def chance_of_following(self, trial: EngineState, question: Question, seat: int) -> float:
        """Follow this seat, if that matters."""
        if not self.draws:
            return 1.0
        weights = self.work.weights[: question.seats]
        trial.learner.weigh(question.who, weights)
        follow(question, weights, seat)
        return float(question.drawn["chance"])

    @kernel
    def share_after(self, trial: EngineState, question: Question, losses: Floats) -> float:
        trial.learner.stakes_of(question.who, question.stakes)
        steps.settle(trial, question, losses)
        trial.learner.after_settlement(int(self.focus["forecasters"]))
        trial.learner.weigh(self.everyone, self.weights)
        total = 0.0
        for forecaster in range(len(self.weights)):
            total += self.weights[forecaster]
        return float(self.weights[question.who.at(int(self.focus["seat"]))] / total)


class _PlainNextShare(NextShare):
    """For a learner that is plain Python, and may keep its state anywhere."""

    @property
    def state(self) -> EngineState:
        return vars(self).get("restored", super().state)  # type: ignore[no-any-return]

    def save_learner(self) -> None:
        self.kept = copied(self.state.learner)

    def restore_learner(self) -> None:
        self.restored = self.state._replace(learner=copied(self.kept))


def next_share(
    tested: MechanismUnderTest, state: EngineState, table: QuestionTable, work: steps.Workspace, forecasters: int
) -> NextShare:
    """Its `state` has a learner of its own, and shares the rest with the one given."""
    compiles = is_kernel_type(type(state.learner))
    learner, memory = _in_one_array(state.learner) if compiles else (copied(state.learner), np.zeros(0))
    return (NextShare if compiles else _PlainNextShare)(
        state=state._replace(learner=learner),
        memory=memory,
        saved=memory.copy(),
        table=table,
        work=work,
        weights=np.zeros(forecasters),
        everyone=Everyone(),
        reaction=tested.reaction(),
        publishes=tested.response is not None,
        draws=tested.enumerates_draws,
        focus=scalars(question=0, seat=0, belief=math.nan, forecasters=forecasters),
    )


def _in_one_array(learner: Any) -> tuple[Learner, Floats]:
    """A copy of a named tuple of arrays and `scalars`, all of floats, whose fields are views of one array."""
    parts = [np.array(part, ndmin=1) for part in learner]
    memory = np.concatenate([part.view(np.float64).ravel() for part in parts])
    ends = np.cumsum([part.nbytes // memory.itemsize for part in parts])
    views = (
        piece.view(part.dtype).reshape(part.shape) for piece, part in zip(np.split(memory, ends), parts, strict=False)
    )
    return learner._make(view[0] if view.dtype.names else view for view in views), memory


@kernel
def respond(share: NextShare, number: int, seat: int, least: float, relative: float) -> tuple[float, float]:
    """A seat's best report on a yes/no question, taking its present one as its belief, and what that gains.

    A gain counts if it is above `least`, and above the part `relative` of the honest share.
    """
    cell, focus = share.table.cells[number] + seat, share.focus
    belief = share.table.forecasts[cell]
    focus["question"], focus["seat"], focus["belief"] = number, seat, belief
    share.save_learner()
    report, gain = climb(share, belief, share.weights[:0], PRECISION, least, relative)
    share.table.forecasts[cell] = belief
    share.restore_learner()
    return report, gain


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]
