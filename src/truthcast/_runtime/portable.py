"""A logarithm that uses only +, −, × and ÷, which IEEE 754 rounds one way everywhere.

A library's logarithm may differ in its last bit between processors and versions, and a last bit can move a cent.
"""

import math

from truthcast._runtime.compiled import kernel

LN_2 = 0.6931471805599453


@kernel
def ln(value: float) -> float:
    """The natural logarithm of a positive number, to a few units in the last place.

    >>> round(ln(0.8), 15)
    -0.22314355131421
    """
    mantissa, exponent = math.frexp(value)
    if mantissa * mantissa < 0.5:
        mantissa, exponent = 2 * mantissa, exponent - 1
    ratio, series = (mantissa - 1) / (mantissa + 1), 0.0
    for power in range(21, 0, -2):
        series = series * (ratio * ratio) + 2 / power
    return exponent * LN_2 + ratio * series
