"""What happens to one question. The order of the steps within an instant is given by `Learner`."""

import math

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.engine.mechanism import Mechanism
from truthcast.engine.records import COVERED, SEEN, record_losses, record_skill, record_skill_at_close
from truthcast.questions.question import RATE, Crowding, Everyone, Question, Some
from truthcast.scoring.over_time import (
    CLOSING_SHARE,
    Tally,
    Timeline,
    advantage_over_time,
)

WEIGHTS, LOSSES, SPARE, SHARED = range(4)


def workspace(longest: int) -> Floats:
    """Scratch for questions with at most this many forecasters, revisions or options."""
    return np.empty((SHARED + 3, longest + 1))


@kernel
def admit(mechanism: Mechanism, question: Question) -> None:
    """Count the forecasters who have not been seen before, and start them off."""
    records = mechanism.records
    if records.seen[0] == records.totals.shape[1]:
        return
    for seat in range(len(question.stakes)):
        forecaster = question.who.at(seat)
        if not records.totals[SEEN, forecaster]:
            records.totals[SEEN, forecaster] = 1.0
            records.seen[0] += 1
            mechanism.learner.admit(forecaster)


@kernel
def current_weights(mechanism: Mechanism, who: Some | Everyone, weights: Floats) -> None:
    """Each seat's weight now, with anyone not yet seen at the starting weight. Affects nothing later."""
    for seat in range(len(weights)):
        if not mechanism.records.totals[SEEN, who.at(seat)]:
            mechanism.learner.admit(who.at(seat))
    mechanism.learner.weigh(who, weights)


@kernel
def preview(mechanism: Mechanism, question: Question, standing: int, work: Floats) -> None:
    """The consensus that an open question would get now, from its first `standing` seats."""
    weights = work[WEIGHTS][:standing]
    current_weights(mechanism, question.who, weights)
    _predict(mechanism, question, weights, 1)


@kernel
def enter(mechanism: Mechanism, question: Question, overlap: int, work: Floats) -> None:
    """Over time: fix and hold a stake at a forecaster's first forecast. `question` has their seat alone."""
    admit(mechanism, question)
    weights = work[WEIGHTS][: len(question.stakes)]
    mechanism.learner.weigh(question.who, weights)
    mechanism.learner.stake(question, weights, Crowding(overlap, 1, mechanism.records.seen[0]))
    mechanism.learner.hold(question, 1.0)
    # When the close comes depends on the outcome, and so would anything noted then, such as the crowd's size.
    if not question.notes[RATE]:
        mechanism.learner.close(question, mechanism.records.seen[0])


@kernel
def close(
    mechanism: Mechanism, question: Question, standing: int, overlap: int, together: int, over_time: bool, work: Floats
) -> None:
    """Fix the consensus of the first `standing` seats, and the stakes unless they were fixed `over_time`."""
    seen, weights = mechanism.records.seen[0], work[WEIGHTS][:standing]
    mechanism.learner.weigh(question.who, weights)
    if not over_time:
        mechanism.learner.stake(question, weights, Crowding(overlap, together, seen))
    _predict(mechanism, question, weights, together)
    if not over_time:
        mechanism.learner.close(question, seen)


@kernel
def hold(mechanism: Mechanism, question: Question, over_time: bool) -> None:
    """After all of an instant's closes, for each that must wait. Over time, `enter` has held the stakes."""
    mechanism.pool.hold(question, 1.0)
    if not over_time:
        mechanism.learner.hold(question, 1.0)


@kernel
def release(mechanism: Mechanism, question: Question) -> None:
    """Undo `hold`, before the question is resolved or annulled."""
    mechanism.pool.hold(question, -1.0)
    mechanism.learner.hold(question, -1.0)


@kernel
def rest(mechanism: Mechanism) -> None:
    """Finish an instant at which questions resolved."""
    mechanism.pool.digest()
    mechanism.learner.rest(mechanism.records.seen[0])


@kernel
def resolve(mechanism: Mechanism, question: Question, outcome: int, published: float, work: Floats) -> float:
    """Settle on the last forecasts, and return the consensus's loss. The stakes must not be held."""
    losses = work[LOSSES][: len(question.stakes)]
    consensus_loss = _score(mechanism, question, outcome, losses)
    record_skill_at_close(mechanism.records, question.who, losses)
    _adjust(mechanism, question, question.forecasts, published, losses, work)
    mechanism.learner.settle(question, losses, outcome)
    return consensus_loss


@kernel
def resolve_over_time(
    mechanism: Mechanism, question: Question, timeline: Timeline, outcome: int, published: float, work: Floats
) -> float:
    """As `resolve`, but each forecast counts for as long as it stood."""
    seats, tally = len(question.stakes), Tally(work[3], work[4], work[5])
    consensus_loss = _score(mechanism, question, outcome, work[LOSSES][:seats])
    losses, per_seat = work[LOSSES][: len(timeline.times)], work[WEIGHTS][:seats]
    mechanism.rule.score(timeline.forecasts, question.width, outcome, losses)

    for seat in range(seats):
        per_seat[seat] = 1.0
    advantage_over_time(timeline, losses, per_seat, True, CLOSING_SHARE, tally)
    record_skill(mechanism.records, question.who, tally.advantage[:seats], 0.0, 1.0)
    for seat in range(seats):
        mechanism.records.totals[COVERED, question.who.at(seat)] += tally.coverage[seat]

    _adjust(mechanism, question, timeline.forecasts, published, losses, work)
    advantage_over_time(timeline, losses, question.stakes, False, CLOSING_SHARE, tally)
    # Advantages have a stake-weighted mean of 0, so the learner recovers them from these losses.
    for seat in range(seats):
        per_seat[seat] = -tally.advantage[seat]
    mechanism.learner.settle(question, per_seat, outcome)
    return consensus_loss


@kernel
def _predict(mechanism: Mechanism, question: Question, weights: Floats, together: int) -> None:
    if len(weights):
        mechanism.pool.predict(question, weights, together)
    else:
        for option in range(question.width):
            question.consensus[option] = math.nan


@kernel
def _score(mechanism: Mechanism, question: Question, outcome: int, losses: Floats) -> float:
    """Score the consensus and the last forecasts, for the pool and the records."""
    consensus_loss = math.nan
    if not math.isnan(question.consensus[0]):
        mechanism.rule.score(question.consensus, question.width, outcome, losses[:1])
        consensus_loss = losses[0]
        mechanism.pool.learn(question, outcome)
    mechanism.rule.score(question.forecasts, question.width, outcome, losses)
    record_losses(mechanism.records, question.who, losses, consensus_loss)
    return consensus_loss


@kernel
def _adjust(
    mechanism: Mechanism, question: Question, forecasts: Floats, published: float, losses: Floats, work: Floats
) -> None:
    """Apply the drift correction and the question's weight. Scaling a wager's losses scales its stakes."""
    if mechanism.drift and not (math.isnan(published) and math.isnan(question.consensus[0])):
        _correct(mechanism, question, forecasts, published, losses, work[SPARE][: len(losses)])
    if question.importance != 1:
        for seat in range(len(losses)):
            losses[seat] *= question.importance


@kernel
def _correct(
    mechanism: Mechanism, question: Question, forecasts: Floats, published: float, losses: Floats, spare: Floats
) -> None:
    """Charge on the outcome ỹ = (y − α·published) / (1 − α), times (1 − α) / (1 + α), shifted into [0, 1]."""
    drift = mechanism.drift
    yes = question.consensus[0] if math.isnan(published) else published
    for option in range(max(question.width, 2)):
        chance = question.consensus[option] if question.width > 1 else yes if option else 1 - yes
        mechanism.rule.score(forecasts, question.width, option, spare)
        for seat in range(len(losses)):
            losses[seat] -= drift * chance * spare[seat]
    for seat in range(len(losses)):
        losses[seat] = (losses[seat] + drift) / (1 + drift)
