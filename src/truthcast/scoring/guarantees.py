"""What a mechanism promises. Each declares its own, and reports and pages only read it."""

from typing import NamedTuple


class Guarantee(NamedTuple):
    promise: str
    """One or two plain sentences: what holds, or that nothing does."""
    conditions: tuple[str, ...] = ()
    """What the promise rests on, as a sentence each. Those that every mechanism shares are left out."""
    truthful: bool = False
    """Whether reporting one's belief is the best strategy, under a proper rule and those conditions."""
    needs_independence: bool = False
    """Whether that is lost, or weakened, when a forecaster believes that questions are related."""
    measured: str = ""
    """Where the promise is kept only nearly: how much a lie was found to gain."""
