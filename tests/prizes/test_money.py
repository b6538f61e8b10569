from decimal import Decimal
from fractions import Fraction
from math import ceil, floor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthcast import InputError
from truthcast.prizes.money import apportion, to_cents
from truthcast.prizes.squared import above_floor, squared_tickets

TICKETS = st.lists(st.integers(0, 12) | st.integers(0, 10**20), min_size=1, max_size=12).filter(any)


@settings(max_examples=400)
@given(st.integers(0, 300) | st.integers(0, 10**14), TICKETS)
def test_cents_sum_to_the_purse_within_a_cent_of_each_share_and_in_order(cents, tickets):
    paid = apportion(cents, tickets)
    assert sum(paid) == cents
    for held, amount in zip(tickets, paid, strict=True):
        exact = Fraction(cents * held, sum(tickets))
        assert floor(exact) <= amount <= ceil(exact)
        assert all(amount >= other for fewer, other in zip(tickets, paid, strict=True) if fewer < held)


@given(st.integers(0, 1000), TICKETS)
def test_order_decides_only_which_equal_gets_an_odd_cent(cents, tickets):
    forwards, backwards = (zip(order, apportion(cents, order), strict=True) for order in (tickets, tickets[::-1]))
    assert sorted(forwards) == sorted(backwards)


def test_scores_8_4_4_pay_the_equals_alike_unless_their_half_is_an_odd_number_of_cents():
    for cents in range(30_000):
        _, one, other = apportion(cents, squared_tickets([8, 4, 4]))
        assert one - other == (cents % 6 == 3)


@pytest.mark.parametrize(
    ("scores", "least", "expected"),
    [([8, 4, 3], 50, [208, 52, 0]), ([8, 4, 4], 50, [260, 0, 0]), ([4, 4, -8], 200, [130, 130, 0])],
)
def test_a_floor_drops_from_the_bottom_and_never_parts_equals(scores, least, expected):
    assert apportion(260, above_floor(squared_tickets(scores), 260, least)) == expected


@pytest.mark.parametrize("amount", ["19.99", " 19.9900 ", 19.99, Decimal("19.990")])
def test_an_amount_is_read_exactly(amount):
    assert to_cents(amount, "It") == 1999


@pytest.mark.parametrize("amount", [-1, "-0.01", 0.001, "1,000", "1.000", "$5", "", "nan", float("inf"), 10**13, True])
def test_anything_else_is_refused(amount):
    with pytest.raises(InputError, match=r"The purse is .* Nothing was paid"):
        to_cents(amount, "The purse")
