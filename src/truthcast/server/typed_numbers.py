"""Numbers and percentages as people type them into a form, with a point or a comma for the decimal mark."""

import math
import re
from decimal import Decimal

from truthcast.server.bodies import bare_amount

_EITHER_MARK = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_POINTS_BETWEEN_THOUSANDS = re.compile(r"[1-9]\d{0,2}((\.\d{3}){2,}|(\.\d{3})+,\d*)")


def plain_number(typed: str) -> str:
    """Without a currency sign or marks between thousands, and with a decimal point.

    >>> [plain_number(text) for text in ("£1,200", "1 200 €", "1,2", "0,125", "−3", "1.200,50", "1.200")]
    ['1200', '1200', '1.2', '0.125', '-3', '1200.50', '1.200']
    """
    text = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", typed.strip()).replace("−", "-")
    digits = bare_amount(text.removeprefix("-"))
    if _POINTS_BETWEEN_THOUSANDS.fullmatch(digits):
        digits = digits.replace(".", "")
    return ("-" if text.startswith("-") else "") + str(digits.replace(",", "."))


def number_in(typed: str) -> float | None:
    """In the question's own units, so 5% is 5 and $20 is 20. None unless it is a finite number."""
    try:
        value = float(plain_number(typed.removesuffix("%")))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def doubtful_readings(typed: str, low: float | None, high: float | None) -> tuple[str, str] | None:
    """Both things that it could mean, if the question's range speaks for the one that `number_in` does not take.

    >>> doubtful_readings("1,250", 0, 5), doubtful_readings("1.500", 0, 3000), doubtful_readings("1,500", 0, 3000)
    (('1.25', '1250'), ('1.5', '1500'), None)
    """
    found = _EITHER_MARK.fullmatch(re.sub(r"[^\d.,-]", "", typed.replace("−", "-")))
    usual = number_in(typed)
    if not found or usual is None or low is None or high is None:
        return None
    large = int(re.sub("[.,]", "", found[0]))
    if min(large, large / 1000, key=lambda value: max(low - value, value - high, 0)) == usual:
        return None
    return as_number(large / 1000), str(large)


def as_number(value: float) -> str:
    """What to put in the box, so that it reads back as the same number.

    >>> as_number(1720.0), as_number(1e-7), as_number(1.234)
    ('1720', '0.0000001', '1.2340')
    """
    text = f"{Decimal(repr(value)).normalize():f}"
    return f"{text}0" if _EITHER_MARK.fullmatch(text) else text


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
