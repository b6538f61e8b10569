"""What a user fixed about the situations to search, checked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truthcast.errors import InputError, check_range, choose
from truthcast.prizes.actions import check_explore
from truthcast.questions.chances import as_floats, check_chances, rescaled
from truthcast.questions.kinds import POINT, Choice, Kind, Number, Ordered, YesNo, kind_of
from truthcast.studies.check.limits import LIMITS, HardCase
from truthcast.studies.check.payoffs import Payoff, WeightPayoff
from truthcast.studies.check.sampler import Sampler
from truthcast.studies.check.situations.base import Situation
from truthcast.studies.check.situations.decision import EXPLORE, PROCEDURES

MOST_AHEAD, MOST_FORECASTERS, MOST_OPTIONS, MOST_LEVELS = 8, 200, 10, 30
LEVELS = (0.1, 0.5, 0.9)
LOW, HIGH = 0.0, 100.0
BELIEFS = {"any": (True, True), "independent": (True, False), "correlated": (False, True), "grouped": (False, True)}
"""Whether to search unrelated questions, and whether related ones."""


@dataclass(frozen=True)
class Pins:
    """Each is as in `check`, and None where the search is free."""

    ahead: int | None = None
    beliefs: str | None = None
    timing: str | None = None
    belief: ArrayLike | None = None
    rivals: ArrayLike | None = None
    then: ArrayLike | None = None
    forecasters: int | None = None
    questions: int | None = None
    options: int | None = None
    kind: str | None = None
    levels: Sequence[float] | None = None
    low: float | None = None
    high: float | None = None
    range_from: str | None = None
    decision: str | None = None
    explore: float | None = None

    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]

    def allow_only(self, allowed: str, reason: str) -> None:
        """`allowed` holds names with spaces between. Looking one question ahead is always allowed."""
        extra = [name for name in self.given() if name not in allowed.split() and (name, self.ahead) != ("ahead", 1)]
        if extra:
            raise InputError(f"{reason} Leave out: {', '.join(extra)}.")

    def limit(self, case: str, payoff: Payoff) -> HardCase:
        """One of the standard examples, with these numbers in place of its own."""
        limit = choose("case", case, LIMITS)
        self.allow_only("belief rivals forecasters questions", "A case has a shape of its own.")
        if payoff.result not in limit.results:
            raise InputError(f"The case {case} does not arise for {payoff.label}. Choose another.")
        belief = as_floats(limit.belief if self.belief is None else self.belief, "belief")
        rivals = np.atleast_1d(as_floats(limit.rivals if self.rivals is None else self.rivals, "rivals"))
        if belief.ndim or rivals.ndim > 1 or not 0 < rivals.size < MOST_FORECASTERS:
            raise InputError("A case takes one number as the belief, and one for each rival.")
        for name, values in (("belief", belief), ("rivals", rivals)):
            if limit.of_a_number:
                Number.read_value(np.abs(values).max(), name)
            else:
                check_chances(values, name)
        if crowd := whole("forecasters", self.forecasters, 2, MOST_FORECASTERS):
            rivals = np.resize(rivals, crowd - 1)
        questions = whole("questions", self.questions, 1, limit.most_questions) or limit.questions
        return limit._replace(belief=float(belief), rivals=rivals.tolist(), questions=questions)

    def sampler(self, payoff: Payoff, kinds: Sequence[Kind], size: int | None = None) -> Sampler:
        """`kinds` are those to try if none is pinned. For pay, `size` is how many questions are undecided."""
        moved = payoff.tested.response is not None
        if self.timing is not None:
            if choose("timing", self.timing, {"average": True, "final": False}):
                payoff.tested.settings.check_over_time()
            allowed, reason = "timing belief rivals forecasters questions options", "a single yes/no question"
            self.allow_only(allowed, f"A timing is checked on {reason}.")
        if self.decision is not None:
            choose("way to decide", self.decision, PROCEDURES)
            self.allow_only("decision explore belief rivals forecasters", "A decision is checked by itself.")
        elif self.explore is not None:
            raise InputError("explore is the chance that each action of a decision keeps. Give the decision too.")
        if moved and (self.timing or self.decision):
            raise InputError("A response is checked apart from timings and decisions. Leave one of them out.")
        kind, belief, rivals = self._decision() if self.decision else self._question()
        if (moved or self.timing) and kind not in (None, YesNo()):
            raise InputError("A timing or a response is checked on yes/no questions only. Leave out the options.")
        if kind and (refusal := payoff.refusal(kind)):
            raise refusal
        later = self._later()
        crowd = _agreed(
            "forecasters",
            whole("forecasters", self.forecasters, 2, MOST_FORECASTERS),
            None if rivals is None else 1 + len(rivals),
            len(later[0]) if later else None,
        )
        independent, correlated = self._related(payoff, kind)
        ahead = size or whole("ahead", self.ahead, 1 + len(later), MOST_AHEAD) or 1 + len(later)
        return Sampler(
            kinds=[kind] if kind else kinds[:1] if moved else kinds,
            forecasters=[crowd] if crowd else [2, 3],
            ahead=ahead,
            independent=independent,
            correlated=correlated and (rivals is None or self.beliefs is not None or size is not None),
            grouped=self.beliefs == "grouped",
            for_weights=size is None,
            histories=self.questions is None,
            unfolding=self.timing is not None,
            procedure=self.decision,
            explore=EXPLORE if self.explore is None else self.explore,
            belief=belief,
            rivals=rivals,
            then=later,
            first=self._worst_related(payoff, ahead) if self.beliefs and correlated else (),
        )

    def _worst_related(self, payoff: Payoff, questions: int) -> list[Situation]:
        """Chance seldom draws what pays most: questions that always agree, in a large field."""
        if payoff.needs_small_contests or set(self.given()) - {"beliefs", "questions", "ahead"}:
            return []
        if questions < 2 and not isinstance(payoff, WeightPayoff):
            return []
        limit = LIMITS["grouped" if self.beliefs == "grouped" else "pair"]
        return [limit._replace(questions=max(questions, 2)).situation()]

    def _related(self, payoff: Payoff, kind: Kind | None) -> tuple[bool, bool]:
        moved = payoff.tested.response is not None
        if self.beliefs is None:
            return True, payoff.covers_related_questions and not moved
        independent, correlated = choose("kind of beliefs", self.beliefs, BELIEFS)
        if correlated and (moved or isinstance(kind, Number)):
            raise InputError(
                "Under a response, and on a number, beliefs about different questions must be independent."
            )
        return independent, correlated

    def _later(self) -> list[list[float]]:
        if self.then is None:
            return []
        later = _chances(self.then, "then")
        if later.ndim not in (1, 2) or later.shape[-1] < 2:
            raise InputError("For each later question, give the forecaster's own belief and then each rival's report.")
        return np.atleast_2d(later).tolist()  # type: ignore[no-any-return]

    def _decision(self) -> tuple[None, Any, Any]:
        belief = None if self.belief is None else _chances(self.belief, "belief")
        rivals = None if self.rivals is None else np.atleast_2d(_chances(self.rivals, "rivals"))
        shapes = ([] if belief is None else [belief.shape]) + ([] if rivals is None else [rivals.shape[1:]])
        if any(len(shape) != 1 or not 2 <= shape[0] <= MOST_OPTIONS for shape in shapes):
            raise InputError(f"For a decision, give a chance of YES for each of 2 to {MOST_OPTIONS} actions.")
        if self.explore is not None:
            if not PROCEDURES[str(self.decision)].drawn:
                raise InputError(f"Nothing is drawn in the decision {self.decision}. Leave out: explore.")
            check_explore(self.explore, 2)
        _agreed("actions", *(shape[0] for shape in shapes))
        return None, _plain(belief), _plain(rivals)

    def _question(self) -> tuple[Kind | None, Any, Any]:
        """The kind, if anything fixes it, and the belief and the rivals' reports as plain numbers and lists."""
        named = {kind.name: kind for kind in (YesNo, Choice, Ordered, Number)}
        family = None if self.kind is None else choose("kind", self.kind, named)
        if family is Number or (family is None and {"levels", "low", "high", "range_from"} & set(self.given())):
            return self._number()
        if extra := {"levels", "low", "high", "range_from"} & set(self.given()):
            raise InputError(f"Only a number has levels and a range. Leave out: {', '.join(sorted(extra))}.")
        belief = None if self.belief is None else _chances(self.belief, "belief")
        if belief is not None and belief.ndim:
            if belief.ndim > 1 or len(belief) < 3:
                raise InputError(
                    f"belief is {belief.tolist()}. Give the chance of YES, or the chances of three or more options."
                )
            belief = rescaled(belief, "belief")
        rivals = None if self.rivals is None else _chances(self.rivals, "rivals")
        if rivals is not None:
            in_rows = family in (Choice, Ordered) or (belief is not None and belief.ndim > 0)
            rivals = np.atleast_2d(rivals) if in_rows else np.atleast_1d(rivals)
            if not rivals.size or rivals.ndim > 2 or (rivals.ndim == 2 and rivals.shape[1] < 3):
                raise InputError("Give each rival's chance of YES, or a row of three or more options for each rival.")
            rivals = rescaled(rivals, "rivals") if rivals.ndim == 2 else rivals
        options = _agreed(
            "options",
            whole("options", self.options, 3 if family in (Choice, Ordered) else 2, MOST_OPTIONS),
            2 if family is YesNo else None,
            None if belief is None else max(belief.size, 2),
            None if rivals is None else max(rivals[0].size, 2),
        )
        if options == 2 and family in (Choice, Ordered):
            raise InputError(f"For the kind {self.kind}, give the chances of three or more options.")
        if options is None and family is None:
            return None, None, None
        kind = YesNo() if options == 2 else kind_of(options=range(options or 3), ordered=family is Ordered)
        return kind, _plain(belief), _plain(rivals)

    def _number(self) -> tuple[Kind, Any, Any]:
        if self.options is not None:
            raise InputError("A number has no options. Leave them out.")
        declared = choose("source of the range", self.range_from or "declared", {"declared": True, "crowd": False})
        if not declared and (self.low, self.high) != (None, None):
            raise InputError("A range is declared or taken from the crowd, not both. Leave out: low, high.")
        ends = (self.low, self.high) if not declared or (self.low, self.high) != (None, None) else (LOW, HIGH)
        one_guess = self.belief is not None and np.size(self.belief) == 1
        levels = self.levels if self.levels is not None else POINT if one_guess else LEVELS
        kind = kind_of(levels=levels, low=ends[0], high=ends[1])
        check_range("number of levels", kind.width, 1, MOST_LEVELS)

        def read(given: Any, name: str) -> Any:
            values = kind.read_forecast(given, name)
            return values if kind.width > 1 else values[0]

        belief = None if self.belief is None else read(np.ravel(self.belief).tolist(), "belief")
        if self.rivals is None:
            return kind, belief, None
        rivals = as_floats(self.rivals, "rivals")
        rows = np.atleast_2d(rivals) if kind.width > 1 else rivals.reshape(-1, 1)
        if not rows.size:
            raise InputError("Give each rival's value at each level.")
        return kind, belief, [read(row, "A rival's report") for row in rows.tolist()]


def whole(name: str, value: int | None, lowest: int, highest: int) -> int | None:
    if value is None:
        return None
    check_range(f"value of {name}", value, lowest, highest, whole=True)
    return int(value)


def _chances(value: ArrayLike, name: str) -> Any:
    chances = as_floats(value, name)
    check_chances(chances, name)
    return chances


def _plain(values: Any) -> Any:
    return None if values is None else values.tolist()


def _agreed(name: str, *counts: int | None) -> int | None:
    given = sorted({count for count in counts if count is not None})
    if len(given) > 1:
        raise InputError(f"What is pinned disagrees on the number of {name}: {given}. Make them the same.")
    return given[0] if given else None
