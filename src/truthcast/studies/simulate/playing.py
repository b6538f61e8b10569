"""Play a season through a mechanism."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast.engine import steps
from truthcast.engine.mechanism import Mechanism
from truthcast.engine.replay import STEPS_PER_QUESTION, Replay, shares
from truthcast.io.arrays import panel_from_arrays
from truthcast.learners.base import Horizon
from truthcast.learners.elf import Elf
from truthcast.learners.elf_exact import is_small
from truthcast.questions.question import Question, Some
from truthcast.scoring.rules import as_rule
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.responding import TRIALS, NextShare, blank_question, next_share, respond
from truthcast.studies.simulate.seasons import Season

COMPILE_HANDICAP = 3
"""Each learner is compiled apart, which the first time costs far more than loading numba does."""


class Record(NamedTuple):
    """What happened, question by question, and the final shares of the weight."""

    reports: Floats
    consensus: Floats
    outcomes: Ints
    losses: Floats
    """The consensus's."""
    weights: Floats


def play(
    tested: MechanismUnderTest, season: Season, reports: Floats, responders: int | None = None, reseed: int = 0
) -> Record:
    """Everyone says what `reports` holds, except that the first `responders` best-respond to the others' beliefs.

    With 0 responders, as against None, the loop for best responses still runs, which saves compiling a second one.
    """
    tested = replace(tested, settings=replace(tested.settings, seed=season.seed))
    mechanism = tested.start(Horizon(*reports.shape), reseed)
    if responders is not None or tested.response is not None:
        return _in_turn(tested, mechanism, season, reports.copy(), responders or 0)
    outcomes = (season.luck < season.chances).astype(np.int64)
    replay = Replay(panel_from_arrays(reports, outcomes), tested.settings, mechanism).finish()
    return Record(reports, replay.table.consensus, outcomes, replay.table.losses, replay.weights())


def strategic_regret(tested: MechanismUnderTest, season: Season, record: Record) -> Floats:
    """After each question, the consensus's total loss less that of the best forecaster's beliefs (Definition 2.2)."""
    rule = as_rule(tested.settings.rule)
    totals = np.cumsum(rule.binary(season.beliefs, record.outcomes[:, None]), axis=0)
    regret: Floats = np.cumsum(record.losses) - totals.min(axis=1)
    return regret


def work(tested: MechanismUnderTest, questions: int, forecasters: int, responders: int = 0) -> int:
    """The steps in one season, on the scale by which a sweep decides whether to compile."""
    one_pass = forecasters + STEPS_PER_QUESTION
    trials = responders * TRIALS * 2 * (forecasters if tested.enumerates_draws else 1)
    lotteries = Elf.draws * samples(tested, questions, forecasters)
    return questions * (one_pass * (1 + trials) + lotteries) // COMPILE_HANDICAP


def samples(tested: MechanismUnderTest, questions: int, forecasters: int) -> bool:
    """Whether this is ELF, in a contest too large for exact weights."""
    return issubclass(tested.settings.learner_type, Elf) and not is_small(questions, forecasters)


def _in_turn(
    tested: MechanismUnderTest, mechanism: Mechanism, season: Season, reports: Floats, responders: int
) -> Record:
    """For when reports depend on the weights, or outcomes on the consensus."""
    questions, forecasters = reports.shape
    everyone = Some(np.arange(forecasters, dtype=np.uint32))
    question = blank_question(mechanism, everyone, np.zeros(forecasters), 1)
    steps.admit(mechanism, question)
    share = next_share(tested, mechanism, question, everyone)
    record = Record(reports, np.empty(questions), np.empty(questions, np.int64), np.empty(questions), np.zeros(0))
    run = mechanism.runner(_TURNS, work(tested, questions, forecasters, responders))
    if not is_kernel_type(type(share.reaction)):
        run = _TURNS.interpreted
    draws = tested.settings.draws().random((questions,))
    run(mechanism, share, season, draws, responders, record)
    return record._replace(weights=shares(mechanism, forecasters))


def _turns(
    mechanism: Mechanism, share: NextShare, season: Season, draws: Floats, responders: int, record: Record
) -> None:
    who, said, width, importance, _, stakes, consensus, notes, features, labels = share.question
    for turn in range(len(draws)):
        reports = record.reports[turn]
        for seat in range(len(said)):
            said[seat] = season.beliefs[turn, seat]
        for seat in range(responders):
            respond(share, seat, seat, reports[seat : seat + 1], True)
        question = Question(who, reports, width, importance, draws[turn], stakes, consensus, notes, features, labels)
        steps.close(mechanism, question, len(said), 1, 1, False, share.work)
        outcome = int(season.luck[turn] < share.reaction.chance_of_yes(consensus[0], season.chances[turn]))
        record.consensus[turn], record.outcomes[turn] = consensus[0], outcome
        record.losses[turn] = steps.resolve(mechanism, question, outcome, math.nan, share.work)
        steps.rest(mechanism)


_TURNS = Loop(_turns)
