"""Names and numbers as a reader sees them."""

import math
import re
from datetime import datetime, timedelta

from truthcast.questions.kinds import Number

_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
"""Control characters, which SVG cannot hold, and those that reverse the text around them."""
MISSING = "–"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def shortened(text: object, most: int = 80) -> str:
    """On one line and cut in the middle, since long names often differ only at the end.

    >>> shortened("a-very-long-model-name-v2", 16)
    'a-very-lon…me-v2'
    """
    line = _UNSEEN.sub("\ufffd", " ".join(str(text).split()))
    tail = most // 3
    return line if len(line) <= most else f"{line[: most - tail - 1]}…{line[-tail:]}"


def figure(value: float | None, spec: str = ".4f") -> str:
    """
    >>> figure(-0.25, "+.2f"), figure(-1e-9, "+z.2f"), figure(None)
    ('−0.25', '+0.00', '–')
    """
    return MISSING if value is None or not math.isfinite(value) else format(value, spec).replace("-", "−")


def chance(probability: float) -> str:
    """A whole percentage that never rounds to certainty.

    >>> [chance(p) for p in (0, 0.001, 0.634, 0.999)]
    ['0%', '<1%', '63%', '>99%']
    """
    return "<1%" if 0 < probability < 0.01 else ">99%" if 0.99 < probability < 1 else f"{probability:.0%}"


def day(microseconds: int) -> str:
    """A panel's time as a date in UTC, whatever the machine's zone and locale.

    >>> day(86_400_000_000).split()
    ['2', 'Jan', '1970']
    """
    moment = datetime(1970, 1, 1) + timedelta(microseconds=microseconds)
    return f"{moment.day}\xa0{_MONTHS[moment.month - 1]}\xa0{moment.year}"


def share_format(forecasters: int) -> str:
    """Enough decimals to tell weights apart, however many share the total."""
    return f".{max(len(str(forecasters)), 2)}%"


def named(forecaster: str | int) -> str:
    """An array's forecasters are numbers, which would run into a rank."""
    return forecaster if isinstance(forecaster, str) else f"forecaster {forecaster}"


def amount(value: float | None) -> str:
    """A figure in a question's own units, which may be of any size.

    >>> amount(1234.56), amount(0.012345), amount(None)
    ('1,235', '0.01235', '–')
    """
    return MISSING if value is None or not math.isfinite(value) else Number().show_value(value)
