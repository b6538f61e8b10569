"""Read a form's boxes, or a spreadsheet's row. Every bad one is noted, so that all can be marked at once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from zoneinfo import ZoneInfo

from truthcast.errors import InputError
from truthcast.prizes.money import to_cents
from truthcast.server.organiser.local_time import clock_at, instant_of, spelled, zone_named
from truthcast.server.typed_numbers import number_in, plain_number

_LAST_YEAR = 9000
"""Python's calendar ends with 9999, which leaves no room to change zones."""


class RefusedBoxes(InputError):
    def __init__(self, problems: Mapping[str, str]) -> None:
        several = f"{len(problems)} boxes need another look. Each is marked below."
        super().__init__(several if len(problems) > 1 else next(iter(problems.values())))
        self.problems = problems


class Boxes:
    """A reader returns None for a box that is empty or bad. Call `raise_if_bad` before using what was read."""

    def __init__(self, typed: Mapping[str, str]) -> None:
        self._typed = typed
        self.problems: dict[str, str] = {}

    def refuse(self, name: str, problem: str) -> None:
        self.problems.setdefault(name, problem)

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """A refusal raised inside becomes this box's problem."""
        try:
            yield
        except InputError as error:
            self.refuse(name, str(error))

    def raise_if_bad(self) -> None:
        if self.problems:
            raise RefusedBoxes(self.problems)

    def text(self, name: str, *, if_empty: str | None = None) -> str:
        """`if_empty` is the problem with leaving it empty, where that is one."""
        text = self._typed.get(name, "").replace("\r\n", "\n").strip()
        if if_empty and not text:
            self.refuse(name, if_empty)
        return text

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def number(self, name: str, *, if_empty: str | None = None) -> float | None:
        if not (text := self.text(name, if_empty=if_empty)):
            return None
        if (value := number_in(text)) is None:
            self.refuse(name, f"“{text[:40]}” is not clearly a number. Write it as in 1250 or 1.25.")
        return value

    def purse(self) -> str | None:
        if not (text := self.text("purse")):
            return None
        try:
            to_cents(plain_number(text), "The purse")
        except InputError:
            self.refuse("purse", f"“{text[:40]}” is not clearly a sum of money. Write it as in 500, $1,000 or 12.50.")
        return plain_number(text)

    def day(self, name: str, *, if_empty: str | None = None) -> str | None:
        """As in 2031-07-01, which is how a browser sends a date."""
        if not (text := self.text(name, if_empty=if_empty)):
            return None
        try:
            return date.fromisoformat(text).isoformat()
        except ValueError:
            self.refuse(name, f"“{text[:40]}” is not a date. Write it as in 2031-07-01.")
            return None

    def zone(self) -> ZoneInfo:
        with self.blaming("zone"):
            return zone_named(self.text("zone") or "UTC")
        return ZoneInfo("UTC")

    def instant(self, name: str, *, if_empty: str | None = None) -> int | None:
        """Microseconds since 1970. A time with no offset of its own is in the zone that the form names."""
        if not (text := self.text(name, if_empty=if_empty)):
            return None
        try:
            clock = datetime.fromisoformat(text)
        except ValueError:
            clock = None
        if clock is None or not 1970 < clock.year < _LAST_YEAR:
            self.refuse(name, f"“{text[:40]}” is not a date and time. Write it as in 2031-07-01 18:00.")
            return None
        with self.blaming(name):
            return round(clock.timestamp() * 1e6) if clock.tzinfo else instant_of(clock, self.zone())
        return None

    def require_after(self, name: str, instant: int | None, earliest: int, too_early: str) -> None:
        """`too_early` ends a sentence that starts with the time, on the organiser's clock."""
        if instant is not None and instant <= earliest:
            zone = self.zone()
            self.refuse(name, f"{spelled(clock_at(instant, zone))} ({zone.key}) {too_early}. Choose a later time.")
