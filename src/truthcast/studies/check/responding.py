"""Best responses on one question, from any state of a contest, fast enough for whole crowds.

Each forecaster in turn looks for the report that maximises their expected share of the weight just after the
question resolves, with everyone else's report as it stands.
"""

import math
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import is_kernel_type, kernel
from truthcast.engine import steps
from truthcast.engine.mechanism import Mechanism
from truthcast.questions.question import NOTES, Question, Some
from truthcast.studies.check.expectation import branched
from truthcast.studies.check.mechanism import CHANCE, PATH, MechanismUnderTest, Reaction
from truthcast.studies.check.search import GRID, climb, tilt

PRECISION = 1e-5
TRIALS = len(GRID) + 3
"""The reports that are tried when there is no lie. Closing in on one takes about twenty more."""
SEAT, OPTION, PLACE = range(3)


class NextShare(NamedTuple):
    """One seat's exact expected share, as a function of the chance that it gives one option."""

    origin: Mechanism
    """The state at the close. It shares its arrays with the contest's own mechanism, and is only read."""
    trial: Mechanism
    question: Question
    overlap: int
    together: int
    draws: int
    """How many seats might be followed, or 0 where that makes no difference."""
    reaction: Reaction
    belief: Floats
    cursor: Ints
    """The SEAT and OPTION being varied, and that seat's PLACE in `everyone`."""
    everyone: Some
    weights: Floats
    work: Floats

    @kernel
    def branch(self) -> Mechanism:
        origin, trial = self.origin, self.trial
        for row in range(len(origin.learner.accounts)):
            _copy(origin.learner.accounts[row], trial.learner.accounts[row])
        _copy(origin.learner.totals, trial.learner.totals)
        _copy(origin.pool.state, trial.pool.state)
        return trial

    @kernel
    def worth(self, report: float) -> float:
        question, first = self.question, self.cursor[SEAT] * self.question.width
        tilt(self.belief, self.cursor[OPTION], report, question.forecasts[first : first + question.width])
        expected = 0.0
        for case in range(max(self.draws, 1) * max(question.width, 2)):
            asked, outcome = divmod(case, max(question.width, 2))
            trial = self.branch()
            if self.draws:
                trial.pool.state[PATH] = asked
            steps.close(trial, question, len(question.stakes), self.overlap, self.together, False, self.work)
            chance = self.belief[outcome] if question.width > 1 else 0.0
            if question.width == 1:
                yes = self.reaction.chance_of_yes(question.consensus[0], self.belief[0])
                chance = yes if outcome else 1 - yes
            chance *= trial.pool.state[CHANCE] if self.draws else 1.0
            if chance > 0:
                steps.resolve(trial, question, outcome, math.nan, self.work)
                steps.rest(trial)
                trial.learner.weigh(self.everyone, self.weights)
                expected += chance * _share(self.weights, self.cursor[PLACE])
        return expected


class _PlainNextShare(NextShare):
    """For a learner that keeps state outside its arrays."""

    def branch(self) -> Mechanism:
        return branched(self.origin)


def blank_question(mechanism: Mechanism, who: Some, reports: Floats, width: int, importance: float = 1.0) -> Question:
    """A question with these reports, and room for all that the engine writes."""
    stakes, consensus, notes, features = (
        np.zeros(size) for size in (len(who.codes), width, NOTES, mechanism.pool.features * width)
    )
    return Question(who, reports, width, importance, 0.0, stakes, consensus, notes, features, np.arange(1, width + 1))


def next_share(
    tested: MechanismUnderTest,
    mechanism: Mechanism,
    question: Question,
    everyone: Some,
    overlap: int = 1,
    together: int = 1,
) -> NextShare:
    """Everyone must have been admitted. The result follows `mechanism` and `question` as their arrays change."""
    origin, seats = tested.for_trials(mechanism), len(question.stakes)
    kind = NextShare if is_kernel_type(type(mechanism.learner)) else _PlainNextShare
    return kind(
        origin=origin,
        trial=branched(origin),
        question=question,
        overlap=overlap,
        together=together,
        draws=seats if tested.enumerates_draws else 0,
        reaction=tested.reaction(),
        belief=np.zeros(question.width),
        cursor=np.zeros(3, np.int64),
        everyone=everyone,
        weights=np.zeros(len(everyone.codes)),
        work=steps.workspace(max(seats, question.width)),
    )


@kernel
def respond(share: NextShare, seat: int, place: int, best: Floats, relative: bool) -> float:
    """Fill `best` with the seat's best report, taking its present one as its belief. Return the gain.

    With `relative`, even a forecaster with next to no weight makes the most of it.
    """
    width = share.question.width
    held = share.question.forecasts[seat * width : (seat + 1) * width]
    _copy(held, share.belief)
    _copy(held, best)
    share.cursor[SEAT], share.cursor[PLACE] = seat, place
    most = 0.0
    for option in range(width):
        share.cursor[OPTION] = option
        chance, gain = climb(share, share.belief[option], best[:0], PRECISION, relative)
        if gain > most:
            most = gain
            tilt(share.belief, option, chance, best)
    _copy(share.belief, held)
    return most


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@kernel
def _share(weights: Floats, place: int) -> float:
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    return float(weights[place] / total)
