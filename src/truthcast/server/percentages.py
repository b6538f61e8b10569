"""Probabilities as people type them into a form."""

import re
from decimal import Decimal


def percent_in(typed: str) -> Decimal | None:
    """None unless it is a percentage from 0 to 100.

    >>> percent_in("70"), percent_in(" 12,5 % "), percent_in("101")
    (Decimal('70'), Decimal('12.5'), None)
    """
    found = re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{0,30})?|[.,][0-9]{1,30}) *%?", typed.strip())
    return percent if found and (percent := Decimal(found[1].replace(",", "."))) <= 100 else None


def as_percent(probability: float) -> str:
    """What to put in the box, so that it reads back as the same probability.

    >>> as_percent(0.07), as_percent(0.125), as_percent(1)
    ('7', '12.5', '100')
    """
    return f"{round(Decimal(repr(probability)) * 100, 20).normalize():f}"
