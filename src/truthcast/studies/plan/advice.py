"""What `plan` returns: each method's trade-off, and the one to choose."""

from dataclasses import asdict, dataclass
from typing import Any

from truthcast.prizes.methods import Terms
from truthcast.studies.plan.crowd import FACTORS, HONEST, Crowd
from truthcast.studies.plan.fitting import Fit
from truthcast.studies.plan.shares import BEST, QUARTER, Figures

FORMAT = {"format": "truthcast-plan", "version": 1}


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval, which covers the simulation's error alone and is a point where there is none."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Option:
    method: str
    rate: float | None
    lottery: bool
    bound: float
    """The furthest that a best report can be from the belief. 1 where nothing is promised."""
    tolerated: bool
    factor: float
    """The best of the factors tried on one's log-odds, against honest equals."""
    distortion: float
    """How far that moves a report, on average."""
    gain: Estimate
    """What it adds to one's expected share, as a part of an equal share."""
    best_wins: Estimate
    """The best forecaster's chance of the purse, or their expected share of it, among honest unequals."""
    reward: Estimate
    """How much more than an equal share the best quarter can expect, as a part of an equal share."""
    shares: dict[float, Estimate]
    """The expected share at each factor."""

    @property
    def label(self) -> str:
        return self.method if self.rate is None else f"{self.method} {self.rate:g}"


def option_of(terms: Terms, figures: Figures, crowd: Crowd, tolerance: float, correlated: bool) -> Option:
    def estimate(place: int, scale: float = 1.0, offset: float = 0.0) -> Estimate:
        mean, margin = float(figures.means[place]), float(figures.margins[place])
        return Estimate(*(min(max(share, 0), 1) * scale + offset for share in (mean, mean - margin, mean + margin)))

    method, count = terms.method, crowd.forecasters
    rate = terms.rate if method.name == "softmax" else None
    bound = 1.0 if method.any_score or (correlated and method.guarantee.needs_independence) else terms.bound or 0.0
    best = int(figures.means[: len(FACTORS)].argmax())
    gains = figures.means[best] * count > 1 + 1e-7
    factor = float(FACTORS[best if gains else HONEST])
    return Option(
        method=method.name,
        rate=rate,
        lottery=method.lottery,
        bound=bound,
        tolerated=bound <= tolerance,
        factor=factor,
        distortion=crowd.distortion(factor) if gains else 0.0,
        gain=estimate(best, count, -1) if gains else Estimate(0.0, 0.0, 0.0),
        best_wins=estimate(BEST),
        reward=estimate(QUARTER, count, -1),
        shares={float(factor): estimate(place) for place, factor in enumerate(FACTORS)},
    )


@dataclass(frozen=True, repr=False)
class Plan:
    crowd: Crowd
    tolerance: float
    correlated: bool
    repeats: int
    seed: int
    options: tuple[Option, ...]
    fit: Fit | None
    notes: tuple[str, ...]

    @property
    def recommended(self) -> Option:
        """Of the options whose bound is within the tolerance, the one that rewards skill most."""
        return self._steepest(lottery=True)

    @property
    def advice(self) -> str:
        best, split = self.recommended, self._steepest(lottery=False)
        condition = "even if the questions are correlated" if self.correlated else "if the questions are independent"
        text = (
            f"Recommended: {_flags(best)}. Of the methods that keep best reports within {self.tolerance:g} of beliefs "
            f"{condition}, it rewards skill most: the best quarter can expect {best.reward.value:+.1%} "
            "on an equal share."
        )
        if best.lottery:
            text += f" It is a lottery. To split the purse, use {_flags(split)} ({split.reward.value:+.1%})."
        return text

    def option(self, method: str, rate: float | None = None) -> Option:
        return {(option.method, option.rate): option for option in self.options}[method, rate]

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast plan --json` prints."""
        best, fit = self.recommended, self.fit
        return {
            **FORMAT,
            "contest": asdict(self.crowd),
            **{name: getattr(self, name) for name in ("tolerance", "correlated", "repeats", "seed")},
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

    def _steepest(self, *, lottery: bool) -> Option:
        allowed = (option for option in self.options if option.tolerated and (lottery or not option.lottery))
        return max(allowed, key=lambda option: round(option.reward.value, 7))


def _flags(option: Option) -> str:
    return f"--method {option.method}" + ("" if option.rate is None else f" --rate {option.rate:g}")
