"""What `plan` returns: each method's trade-off, and the one to choose."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from truthcast.prizes.methods import Terms
from truthcast.studies.plan.crowd import FACTORS, Crowd
from truthcast.studies.plan.fitting import Fit
from truthcast.studies.plan.shares import BEST, QUARTER, Figures, SimulatedLie

FORMAT = {"format": "truthcast-plan", "version": 2}
LOTTERY_EDGE = 0.05
"""How much more reward for skill a lottery must offer than a split, to be worth leaving most people with nothing."""
AMONG_EQUALS = "one among equals"


@dataclass(frozen=True)
class PlanFigure:
    """With its 95% interval, which covers the simulation's error alone and is a point where there is none."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class PlanOption:
    method: str
    rate: float | None
    lottery: bool
    bound: float
    """The furthest that a best report can be from the belief. 1 where nothing is promised."""
    tolerated: bool
    """Whether it may be recommended."""
    liar: str | None
    """Who gains most by a lie, if anyone does."""
    factor: float
    """The best of the factors tried on their log-odds, while the others are honest."""
    distortion: float
    """How far that moves a report, on average."""
    gain: PlanFigure
    """What it adds to their expected pay, as a part of that pay, or of an equal share if that is more."""
    best_wins: PlanFigure
    """The best forecaster's chance of the purse, or their expected share of it, among honest unequals."""
    reward: PlanFigure
    """How much more than an equal share the best quarter can expect, as a part of an equal share."""
    shares: dict[float, PlanFigure]
    """The expected share of one among equals, at each factor."""

    @property
    def label(self) -> str:
        return self.method if self.rate is None else f"{self.method} {self.rate:g}"


class Tolerance(NamedTuple):
    """How much dishonesty the organiser will put up with."""

    distance: float
    """Between a best report and the belief."""
    gain: float
    correlated: bool


def option_of(terms: Terms, figures: Figures, crowd: Crowd, tolerance: Tolerance) -> PlanOption:
    def estimate(place: int, scale: float = 1.0, offset: float = 0.0) -> PlanFigure:
        mean, margin = float(figures.means[place]), float(figures.margins[place])
        return PlanFigure(*(min(max(share, 0), 1) * scale + offset for share in (mean, mean - margin, mean + margin)))

    method, lie = terms.method, _best_lie(figures, crowd.forecasters)
    distortion = crowd.distortion(lie.factor) if lie.gain else 0.0
    # The model's questions are independent, so it says nothing about a method that needs them to be, if they are not.
    promises = not method.any_score and not (tolerance.correlated and method.guarantee.needs_independence)
    bound = terms.bound if promises and terms.bound is not None else 1.0
    lies_are_slight = promises and lie.gain - lie.margin <= tolerance.gain and distortion < tolerance.distance
    return PlanOption(
        method=method.name,
        rate=terms.rate,
        lottery=method.lottery,
        bound=bound,
        tolerated=bound <= tolerance.distance or lies_are_slight,
        liar=lie.liar if lie.gain else None,
        factor=lie.factor,
        distortion=distortion,
        gain=PlanFigure(lie.gain, lie.gain - lie.margin, lie.gain + lie.margin),
        best_wins=estimate(BEST),
        reward=estimate(QUARTER, crowd.forecasters, -1),
        shares={float(factor): estimate(place) for place, factor in enumerate(FACTORS)},
    )


def _best_lie(figures: Figures, count: int) -> SimulatedLie:
    """Honesty itself, with no gain, if nothing beats it by more than rounding."""
    among_equals = (
        SimulatedLie(AMONG_EQUALS, float(factor), float(share * count - 1), float(margin * count))
        for factor, share, margin in zip(FACTORS, figures.means, figures.margins, strict=False)
    )
    beyond_noise = (lie for lie in figures.other_lies if lie.gain > lie.margin)
    best = max([*among_equals, *beyond_noise], key=lambda lie: lie.gain)
    return best if best.gain > 1e-7 else SimulatedLie(AMONG_EQUALS, 1.0, 0.0, 0.0)


@dataclass(frozen=True, repr=False)
class Plan:
    """What each prize method would pay for skill and for lying in one contest, and which to choose."""

    crowd: Crowd
    tolerance: float
    max_gain: float
    correlated: bool
    repeats: int
    seed: int
    options: tuple[PlanOption, ...]
    fit: Fit | None
    notes: tuple[str, ...]
    reading: str
    """How the files were read, if there were any."""

    @property
    def recommended(self) -> PlanOption:
        """Of the tolerated options, the one that rewards skill most. A lottery must lead by `LOTTERY_EDGE`."""
        best, split = self._steepest(lottery=True), self._steepest(lottery=False)
        return best if best.reward.value > split.reward.value + LOTTERY_EDGE else split

    @property
    def advice(self) -> str:
        best, split = self.recommended, self._steepest(lottery=False)
        if not best.bound:
            honesty = "Honesty is exactly the best strategy"
        elif best.liar:
            honesty = f"The best lie that was tried gains {best.gain.value:.2%}"
        else:
            honesty = "None of the lies that were tried gains anything"
        text = (
            f"Recommended: {_flags(best)}. The best quarter of the forecasters can expect {best.reward.value:+.1%} on "
            f"an equal share. {honesty}{'' if self.correlated else ', if the questions are independent'}."
        )
        if best.lottery:
            text += f" It is a lottery. To split the purse, use {_flags(split)} ({split.reward.value:+.1%})."
        if self.correlated:
            text += (
                " If you can put the related questions in groups, you can pay more for skill: plan again without "
                "--correlated, and count each group as one question."
            )
        return text

    def option(self, method: str, rate: float | None = None) -> PlanOption:
        return {(option.method, option.rate): option for option in self.options}[method, rate]

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast plan --json` prints."""
        best, fit = self.recommended, self.fit
        return {
            **FORMAT,
            "contest": asdict(self.crowd),
            **{name: getattr(self, name) for name in ("tolerance", "max_gain", "correlated", "repeats", "seed")},
            "fit": fit and {"observed": fit.observed._asdict(), "modelled": fit.modelled._asdict()},
            "methods": [
                asdict(option) | {"shares": [{"factor": key, **asdict(share)} for key, share in option.shares.items()]}
                for option in self.options
            ],
            "recommendation": {"method": best.method, "rate": best.rate, "advice": self.advice},
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Plan({self.crowd})\n{self.advice}"

    def _steepest(self, *, lottery: bool) -> PlanOption:
        allowed = (option for option in self.options if option.tolerated and (lottery or not option.lottery))
        return max(allowed, key=lambda option: round(option.reward.value, 7))


def _flags(option: PlanOption) -> str:
    return f"--method {option.method}" + ("" if option.rate is None else f" --rate {option.rate:g}")
