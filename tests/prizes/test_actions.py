"""The draw of a decision's action."""

import hashlib
import math

import pytest

from truthcast import InputError
from truthcast.prizes.actions import action_chances, draw_action

PLANS = {"b": 0.8, "a": 0.45, "c": 0.1}


@pytest.mark.parametrize(
    ("consensus", "higher", "favourite"),
    [
        (PLANS, True, "b"),
        (PLANS, False, "c"),
        (dict.fromkeys("bac", 0.5), True, "a"),
        ({"a": None, "b": math.nan, "c": 7.0}, False, "c"),
        (dict.fromkeys("cab"), True, "a"),
    ],
)
def test_each_action_keeps_its_chance_and_one_favourite_gets_the_rest(consensus, higher, favourite):
    chances = action_chances(consensus, higher_is_better=higher, explore=0.07)
    assert chances == dict.fromkeys("abc", 0.07) | {favourite: 0.86}


@pytest.mark.parametrize("branches", [2, 3, 6, 7])
def test_even_chances_never_put_the_favourite_below_the_rest(branches):
    chances = action_chances({str(n): -n for n in range(branches)}, higher_is_better=True, explore=1 / branches)
    assert chances["0"] == max(chances.values()) == pytest.approx(1 / branches)


def test_anyone_can_repeat_the_draw_from_the_published_procedure():
    taken = []
    for seed in map(str, range(200)):
        digest = hashlib.sha256(f"truthcast-draw-1\n{seed}\n\ndecision launch\n".encode()).hexdigest()
        point = int(digest, 16) / 2**256
        taken.append(draw_action("launch", PLANS, higher_is_better=True, explore=0.1, seed=seed).taken)
        assert taken[-1] == ("a" if point < 0.1 else "b" if point < 0.9 else "c")
    assert set(taken) == set(PLANS)


@pytest.mark.parametrize(
    ("consensus", "explore"), [(PLANS, 0), (PLANS, 0.34), (PLANS, math.nan), (PLANS, "0.1"), ({"a": 0.5}, 0.1)]
)
def test_chances_that_cannot_be_kept_are_refused(consensus, explore):
    with pytest.raises(InputError):
        action_chances(consensus, higher_is_better=True, explore=explore)
