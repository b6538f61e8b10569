"""What happens to one question: at its close it gets a consensus, and at its resolution it is settled."""

import math
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, stretch
from truthcast._runtime.compiled import disjoint_kernel, kernel
from truthcast._runtime.state import aligned_rows
from truthcast.engine.records import Journal, add_to, record
from truthcast.engine.state import EngineState
from truthcast.learners.base import Learner
from truthcast.questions.losses import NUMBERS, Shape, losses_of
from truthcast.questions.question import Question, Who
from truthcast.scoring.drift import correct_for_drift
from truthcast.scoring.over_time import CLOSING_SHARE, Tally, Timeline, advantage_over_time
from truthcast.scoring.wager import plain_advantages


class Workspace(NamedTuple):
    """Scratch arrays, so that no step allocates."""

    weights: Floats
    losses: Floats
    revised_losses: Floats
    advantages: Floats
    one: Floats
    """Room for a single number."""
    tally: Tally
    for_pools: Floats

    @classmethod
    def blank(cls, longest: int, width: int) -> "Workspace":
        """For questions with at most `longest` forecasters or revisions, and `width` numbers to a forecast."""
        weights, losses, revised_losses, advantages = aligned_rows(4, longest + 1)
        for_pools = np.empty(4 * longest + 8 * width + 32)
        return cls(weights, losses, revised_losses, advantages, np.empty(1), Tally.blank(longest + 1), for_pools)


@kernel
def close(state: EngineState, question: Question, together: int, work: Workspace) -> None:
    """Fill in the consensus from the weights now. Changes no state. `together` questions close at this instant."""
    weights = stretch(work.weights, 0, question.standing)
    if question.standing == 0:
        for column in range(question.width):
            question.consensus[column] = math.nan
    else:
        state.learner.weigh(question.who, weights)
    if question.shape.form == NUMBERS:
        state.numbers.predict(question, weights, together, work.for_pools)
    elif question.standing:
        state.pool.predict(question, weights, together, work.for_pools)


@kernel
def hold(state: EngineState, question: Question, sign: float) -> None:
    """Tell the pool that a consensus must wait for its outcome (`sign` 1), or has waited long enough (−1)."""
    if question.standing:
        if question.shape.form == NUMBERS:
            state.numbers.hold(question, sign)
        else:
            state.pool.hold(question, sign)


@kernel
def resolve(
    state: EngineState, question: Question, timeline: Timeline | None, journal: Journal, work: Workspace
) -> float:
    """Score a question that has an outcome, and return the consensus's loss.

    With a timeline each forecast counts for as long as it stood; without, only the last ones count.
    """
    shape, who, seats = scored_shape(question), question.who, question.seats
    losses, advantages, consensus_loss = stretch(work.losses, 0, seats), stretch(work.advantages, 0, seats), math.nan
    if question.standing:
        losses_of(state.rule, shape, question.consensus, question.happened, work.one)
        consensus_loss = work.one[0]
    if question.importance == 0:
        return consensus_loss
    losses_of(state.rule, shape, question.forecasts, question.happened, losses)
    _note(journal.losses, losses, 1.0)
    state.learner.stakes_of(who, question.stakes)
    if timeline is None:
        plain_advantages(losses, advantages)
        record(state.records, who, losses, consensus_loss, advantages, seats / max(seats - 1, 1))
        if state.drift > 0 and can_correct(question):
            correct(state, question, question.forecasts, losses, work)
            plain_advantages(losses, advantages)
    else:
        _score_over_time(state, question, timeline, consensus_loss, work)
    add_to(state.records.scores, who, advantages, question.importance)
    _note(journal.advantages, advantages, question.importance)
    _note_shares(state.learner, who, journal.shares_before)
    settle(state, question, losses)
    _note_shares(state.learner, who, journal.shares_after)
    state.learner.after_settlement(int(state.records.totals["forecasters"]))
    # The pool comes last because the consensus takes long to work out, and the processor can do the rest meanwhile.
    if question.standing:
        if question.shape.form == NUMBERS:
            state.numbers.learn(question, question.happened)
        else:
            state.pool.learn(question, int(question.happened))
    return consensus_loss


@kernel
def settle(state: EngineState, question: Question, losses: Floats) -> None:
    """Move the weights by these losses, which are used up. `question.stakes` must have been filled in."""
    if question.importance != 1:  # scaling a wager's losses is the same as scaling its stakes
        for seat in range(len(losses)):
            losses[seat] *= question.importance
    state.learner.settle(question, losses, 0 if question.shape.form == NUMBERS else int(question.happened))


@kernel
def scored_shape(question: Question) -> Shape:
    """The question's kind, with the range that was fixed at its close if it is a number."""
    return question.shape.with_range(question.range["low"], question.range["high"])


@kernel
def can_correct(question: Question) -> bool:
    """A correction needs published chances. A number has none, nor has a question from which everyone withdrew."""
    return question.shape.form != NUMBERS and (question.standing > 0 or question.published == question.published)


@kernel
def correct(state: EngineState, question: Question, forecasts: Floats, losses: Floats, work: Workspace) -> None:
    """Correct these forecasts' losses for the outcome's drift towards what was published."""
    work.one[0] = question.published
    published = question.consensus if math.isnan(question.published) else work.one
    spare = work.advantages[: len(losses)]
    correct_for_drift(state.rule, question.shape, forecasts, published, state.drift, losses, spare)


@kernel
def _score_over_time(
    state: EngineState, question: Question, timeline: Timeline, consensus_loss: float, work: Workspace
) -> None:
    """Record the last forecasts' `work.losses`, and skill and coverage from every revision.

    Leaves what the score gains in `work.advantages`, and what the wager is settled on in `work.losses`.
    """
    records, who, seats, tally = state.records, question.who, question.seats, work.tally
    losses, equal_stakes = work.revised_losses[: len(timeline.times)], work.weights[:seats]
    losses_of(state.rule, scored_shape(question), timeline.forecasts, question.happened, losses)
    for seat in range(seats):
        equal_stakes[seat] = 1.0
    advantage_over_time(timeline, losses, equal_stakes, True, CLOSING_SHARE, tally)
    record(records, who, work.losses[:seats], consensus_loss, tally.advantage, 1.0)
    add_to(records.coverage, who, tally.coverage[:seats], 1.0)
    if state.drift > 0 and can_correct(question):
        correct(state, question, timeline.forecasts, losses, work)
    advantage_over_time(timeline, losses, equal_stakes, False, CLOSING_SHARE, tally)
    _note(work.advantages[:seats], tally.advantage, 1.0)
    # These advantages have a stake-weighted mean of 0, so the learner recovers them from their negatives as losses.
    advantage_over_time(timeline, losses, question.stakes, False, CLOSING_SHARE, tally)
    _note(work.losses[:seats], tally.advantage, -1.0)


@disjoint_kernel
def _note(entries: Floats, values: Floats, times: float) -> None:
    """A journal's `entries` are empty when none is kept."""
    for seat in range(len(entries)):
        entries[seat] = times * values[seat]


@kernel
def _note_shares(learner: Learner, who: Who, shares: Floats) -> None:
    if len(shares):
        learner.weigh(who, shares)
        total = 0.0
        for seat in range(len(shares)):
            total += shares[seat]
        for seat in range(len(shares)):
            shares[seat] /= total
