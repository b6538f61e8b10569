import numpy as np
import pytest

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.prizes.methods import terms_of

TRUTHFUL = ["wager", "elf", "i-elf"]


@pytest.mark.parametrize("method", TRUTHFUL)
def test_a_leader_gains_nothing_by_skipping_a_question_that_nobody_else_answers(method):
    def share(report):
        return terms_of(method).expected_shares(load_panel([[0.9, 0.2], [report, np.nan]], [1, 1]))[0]

    assert share(np.nan) == share(0.6) > 0.5


@pytest.mark.parametrize("method", TRUTHFUL)
def test_honesty_is_best_on_multiple_choice(method):
    belief, rivals = np.array([0.6, 0.3, 0.1]), [[0.2, 0.2, 0.6], [0.5, 0.5, 0.0]]

    def value(report):
        return belief @ [terms_of(method).expected_shares(load_panel([[report, *rivals]], [y]))[0] for y in range(3)]

    others = [np.full(3, np.nan), *(0.9 * belief + 0.1 * np.random.default_rng(0).dirichlet(np.ones(3), 20))]
    assert value(belief) > max(map(value, others))


@pytest.mark.parametrize(("timing", "best"), [("average", 0.5), ("final", 1.0)])
def test_a_question_that_can_resolve_early_gives_no_reason_to_lie(timed, timing, best):
    """YES comes on day 3 or never. On day 4, with no news, everyone says 0."""

    def value(report):
        revisions = [("q", "A", report, 0), ("q", "B", 0.4, 0), ("q", "A", 0, 4), ("q", "B", 0, 4)]
        worlds = (timed(revisions, {"q": ending}) for ending in (("yes", 3), ("no", 10)))
        return np.mean([truthcast.prize(*world, purse=1, timing=timing).shares[0] for world in worlds])

    reports = [0.0, 0.3, 0.5, 0.7, 1.0]
    assert max(reports, key=value) == best


@pytest.mark.parametrize("field_is_fixed", [True, False])
def test_over_time_honesty_needs_a_field_that_no_outcome_changes(timed, field_is_fixed):
    def expected_share(report):
        """The question ends YES on day 6 with chance ½. The newcomer answers just after, if there is still time."""
        revisions = [
            ("q", "ann", report, 0),
            ("q", "bob", 0.5, 0),
            *(("q", name, 0.0, 6.001) for name in ("ann", "bob", "new")),
        ]
        revisions += [("void", "new", 0.5, 0)] * field_is_fixed
        worlds = (timed(revisions, {"q": ending, "void": ("annulled", 1)}) for ending in (("yes", 6), ("no", 10)))
        return sum(truthcast.prize(*world, purse=1, method="wager").shares[0] for world in worlds) / 2

    assert (expected_share(0.5) > max(expected_share(0.45), expected_share(0.55))) == field_is_fixed
