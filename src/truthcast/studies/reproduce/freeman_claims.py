"""The claims of Freeman et al., each judged from simulations or by a search for lies."""

from collections.abc import Iterator, Sequence
from typing import Any

from truthcast.studies.check.checker import check
from truthcast.studies.reproduce.freeman_curves import (
    RUIN_FORECASTERS,
    RUIN_QUESTIONS,
    RegretCurve,
    Ruin,
    StudySize,
    regret_bound,
)
from truthcast.studies.reproduce.part import PaperClaim, all_hold, below

SITUATIONS = 30
COMPARABLE = 0.1
"""Two regrets are called comparable when they differ by less than this share of WSU's bound."""


def incentive_claims(seed: int) -> Iterator[PaperClaim]:
    searches: list[tuple[str, bool, dict[str, Any]]] = [
        ("WSU is truthful one question ahead (Theorem 3.1).", True, {"rate": "paper"}),
        ("WSU-UX is truthful one question ahead.", True, {"learner": "wsu-ux", "rate": "paper"}),
        ("Hedge is not truthful.", False, {"learner": "hedge", "rate": "paper"}),
        ("Multiplicative weights is not truthful.", False, {"learner": "mwu", "rate": "paper"}),
        ("WSU's guarantee does not reach those who plan ahead.", False, {"rate": 0.5, "ahead": 2}),
        ("ELF is truthful for those who plan ahead, given independent beliefs.", True, {"learner": "elf", "ahead": 3}),
    ]
    for statement, truthful, arguments in searches:
        verdict = check(beliefs="independent", options=2, situations=SITUATIONS, seed=seed, **arguments)
        evidence = f"No lie found. {verdict.searched}" if verdict.truthful else verdict.lines()[0]
        yield PaperClaim(statement, verdict.truthful == truthful, evidence)


def regret_claims(curves: Sequence[RegretCurve], size: StudySize) -> Iterator[PaperClaim]:
    bound = regret_bound(size.questions, size.forecasters)
    tuned = {(c.contender.learner, c.contender.pool, c.world): c for c in curves if c.contender.rate == "paper"}
    # Following one forecaster is bounded in expectation; the weighted mean is bounded in every contest.
    wsu = {(pool, world): curve for (learner, pool, world), curve in tuned.items() if learner == "wsu"}
    worst = max(curve.worst.max() for (pool, _), curve in wsu.items() if pool == "linear")
    following = [curve for (pool, _), curve in wsu.items() if pool == "follow"]
    mean = max(curve.mean.max() for curve in following)
    on_average = (below(at, bound, margin) for c in following for at, margin in zip(c.mean, c.margin, strict=True))
    yield PaperClaim(
        "WSU's regret is O(√(T ln K)) (Theorem 3.1).",
        all_hold([bool(worst <= bound), *on_average]),
        f"The bound is {bound:.1f}. Regret peaked at {worst:.1f} in the worst contest with the weighted mean, and "
        f"at {mean:.1f} on average when following one forecaster.",
    )
    pairs = [(curve, tuned[name, *key]) for key, curve in wsu.items() for name in ("hedge", "mwu")]
    gaps = [(abs(ours.mean[-1] - theirs.mean[-1]), ours.margin[-1] + theirs.margin[-1]) for ours, theirs in pairs]
    yield PaperClaim(
        "Truthfulness costs WSU little regret against the classic learners.",
        all_hold(below(gap, COMPARABLE * bound, margin) for gap, margin in gaps),
        f"At the same rate, its mean final regret is within {max(gaps)[0]:.2f} of hedge's and mwu's, in both worlds "
        f"and under both ways to predict. The test is a tenth of the bound, {COMPARABLE * bound:.1f}.",
    )


def elf_claim(curves: Sequence[RegretCurve]) -> PaperClaim:
    """A fall counts only if the intervals are apart, and if ELF ends below equal weights, which learn nothing."""
    by_name = {(curve.contender.learner, curve.world): curve for curve in curves}
    falls, findings = [], []
    for (name, world), elf in by_name.items():
        if name == "elf":
            equal, wsu = by_name["equal", world], by_name["wsu", world]
            falls.append(below(elf.mean[-1], elf.mean[0], elf.margin[-1] + elf.margin[0]))
            falls.append(below(elf.mean[-1], equal.mean[-1], elf.margin[-1] + equal.margin[-1]))
            findings.append(
                f"In the world {world} it goes from {elf.mean[0]:.4f} at T = {elf.questions[0]:,} to "
                f"{elf.mean[-1]:.4f} ± {elf.margin[-1]:.4f} at T = {elf.questions[-1]:,}, where wsu has "
                f"{wsu.mean[-1]:.4f} and equal weights {equal.mean[-1]:.4f}."
            )
    evidence = " ".join([*findings, "Simulations cannot prove that it tends to 0."])
    return PaperClaim("ELF's regret per question falls (the open question of section 4).", all_hold(falls), evidence)


def ruin_claim(ruins: Sequence[Ruin]) -> PaperClaim:
    once, *_, often, wsu = ruins
    bound = regret_bound(RUIN_QUESTIONS, RUIN_FORECASTERS)
    return PaperClaim(
        "Staking everything can ruin a good forecaster, and so loses the regret bound (section 3).",
        bool(wsu.regret[-1] <= bound < often.regret[-1]),
        f"One confident miss cuts their share from {1 / RUIN_FORECASTERS:.2g} to {once.weight:.2g}, and {often.misses} "
        f"cut it to {often.weight:.1g}. Regret is then {often.regret[-1]:.0f}, against {wsu.regret[-1]:.0f} for WSU "
        f"and a bound of {bound:.0f}.",
    )
