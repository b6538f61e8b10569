"""Why an entry may be refused, beyond plain bad input.

The messages reach forecasters and organisers as they are. So they name no field, and give each time as
2026-03-01T12:00:00Z, which a page can find and show in its reader's own zone.
"""

from collections.abc import Sequence

from truthcast._runtime.wording import SHOWN
from truthcast.errors import InputError


class Conflict(InputError):
    """A well-formed request that the tournament's state rules out, such as a late forecast."""


class Unknown(InputError):
    """A request that names something that does not exist."""


class Problems(InputError):
    """Items of a list that is recorded whole or not at all were refused."""

    def __init__(self, refusals: Sequence[tuple[int, InputError]]) -> None:
        self.first = refusals[0][1]
        self.problems = [(index, str(error)) for index, error in refusals]
        """Each refused item's place in the list, counted from 0, and the reason."""
        shown = " ".join(f"Number {index + 1}: {message}" for index, message in self.problems[:SHOWN])
        more = f" And {len(refusals) - SHOWN:,} more." if len(refusals) > SHOWN else ""
        super().__init__(f"Nothing was recorded. {shown}{more}")
