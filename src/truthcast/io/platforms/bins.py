"""A distribution on a grid of thresholds is a question with ordered options: one for each gap, and one at each end."""

from collections.abc import Sequence
from itertools import pairwise


def bin_names(thresholds: Sequence[str], lowest: str = "up to") -> tuple[str, ...]:
    """
    >>> bin_names(["1", "2.5"])
    ('up to 1', '1–2.5', 'above 2.5')
    """
    dash = "…" if any("-" in threshold for threshold in thresholds) else "–"  # beside a hyphen, a dash is hard to see
    inner = (f"{low}{dash}{high}" for low, high in pairwise(thresholds))
    return (f"{lowest} {thresholds[0]}", *inner, f"above {thresholds[-1]}")
