"""The boxes in which each kind of forecast is typed, and the forecast that their texts stand for."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from truthcast.errors import InputError
from truthcast.questions.chances import misses_one
from truthcast.questions.kinds import Date, Kind, Number, show_chance
from truthcast.server.typed_numbers import as_number, as_percent, doubtful_readings, number_in, percent_in


class Box(NamedTuple):
    label: str
    hint: str = ""


class Offer(NamedTuple):
    """A button that saves these texts in place of what was typed."""

    label: str
    texts: list[str]


class BadBoxes(InputError):
    def __init__(self, message: str, places: Sequence[int] = (), offers: Sequence[Offer] = ()) -> None:
        super().__init__(message)
        self.places, self.offers = places, offers


def boxes_of(kind: Kind) -> list[Box]:
    """
    >>> boxes_of(Number((0.1, 0.5, 0.9)))[2]
    Box(label='High guess', hint='10% chance that it is higher')
    """
    if not isinstance(kind, Number):
        return [Box(option) for option in kind.options or ["Chance of yes"]]
    early, late = ("earlier", "later") if isinstance(kind, Date) else ("lower", "higher")
    low, high = ("Early guess", "Late guess") if isinstance(kind, Date) else ("Low guess", "High guess")
    return [
        Box("Best guess", f"as likely to be {early} as {late}")
        if level == 0.5
        else Box(low, f"{show_chance(level)} chance that it is {early}")
        if level < 0.5
        else Box(high, f"{show_chance(1 - level)} chance that it is {late}")
        for level in kind.levels
    ]


def texts_of(kind: Kind, forecast: Any) -> list[str]:
    """A recorded forecast as it is typed, without rounding."""
    if forecast is None:
        return [""] * kind.width
    if isinstance(kind, Date):
        return [kind.show_value(value) for value in kind.read_forecast(forecast)]
    if isinstance(kind, Number):
        return [as_number(value) for value in kind.read_forecast(forecast)]
    return [as_percent(forecast[option]) for option in kind.options] if kind.options else [as_percent(forecast)]


def forecast_in(kind: Kind, texts: Sequence[str], standing: Any = None) -> Any:
    """What was typed, as the ledger takes it; None if nothing was. Raises BadBoxes, which marks every bad one."""
    if not any(texts):
        return None
    if isinstance(kind, Number):
        return _guesses(kind, texts)
    percents = [percent_in(text or "0") for text in texts]
    _refuse({place: "needs a number from 0 to 100" for place, found in enumerate(percents) if found is None}, kind)
    chances = [float(percent / 100) for percent in percents if percent is not None]
    if kind.options is None:
        _refuse_fraction(texts[0], chances[0], standing)
        return chances[0]
    if misses_one(sum(chances)):
        raise BadBoxes(f"The chances add up to {100 * sum(chances):g}%. Make that 100%.", range(kind.width))
    return chances


def _refuse_fraction(text: str, chance: float, standing: float | None) -> None:
    """Many people write 80% as 0.8. Ask, unless this forecaster has already said that the chance is tiny."""
    if 0 < chance < 0.01 and "%" not in text and not 0 < (standing or 0) < 0.01:
        tiny = Decimal(as_percent(chance))
        offers = [Offer(f"Save {percent:f}%", [f"{percent:f}%"]) for percent in ((tiny * 100).normalize(), tiny)]
        raise BadBoxes(f"Does {text} mean {offers[0].texts[0]} or {offers[1].texts[0]}?", [0], offers)


def _guesses(kind: Number, texts: Sequence[str]) -> Any:
    values, faults = [], {}
    for place, text in enumerate(texts):
        try:
            values.append(kind.read_value(text if isinstance(kind, Date) else number_in(text), ""))
        except InputError:
            faults[place] = f"needs a {kind.name}"
    _refuse(faults, kind)
    if not isinstance(kind, Date):
        _refuse_doubtful_marks(kind, texts)
    falls = [place for place in range(1, len(values)) if values[place] < values[place - 1]]
    if falls:
        order = "earliest to latest" if isinstance(kind, Date) else "lowest to highest"
        raise BadBoxes(f"The guesses must run from {order}.", sorted({*falls, *(place - 1 for place in falls)}))
    return kind.plain_forecast(values)


def _refuse_doubtful_marks(kind: Number, texts: Sequence[str]) -> None:
    doubts = {place: both for place, text in enumerate(texts) if (both := doubtful_readings(text, kind.low, kind.high))}
    if doubts:
        first = min(doubts)
        meanings = [[doubts[at][way] if at in doubts else text for at, text in enumerate(texts)] for way in (0, 1)]
        offers = [Offer(f"Save {meaning[first]}", meaning) for meaning in meanings]
        raise BadBoxes(f"Does {texts[first]} mean {' or '.join(doubts[first])}?", list(doubts), offers)


def _refuse(faults: Mapping[int, str], kind: Kind) -> None:
    if faults:
        boxes = boxes_of(kind)
        raise BadBoxes(" ".join(f"“{boxes[place].label}” {fault}." for place, fault in faults.items()), list(faults))
