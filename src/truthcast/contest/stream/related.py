"""A stream's groups and decisions, which set how much their questions count."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from truthcast._runtime.wording import listed
from truthcast.contest.stream.questions import UnsettledQuestion
from truthcast.errors import InputError
from truthcast.questions.kinds import Number
from truthcast.questions.kinds.base import labelled
from truthcast.questions.panel import Label
from truthcast.questions.weighing import branch_multiplier, check_one_group, group_divisor


@dataclass
class RelatedQuestions:
    members: dict[str, list[tuple[float, str | None]]] = field(default_factory=dict)
    """For each group, the weight and the decision of each member."""
    divisors: dict[str, float] = field(default_factory=dict)
    """For each group of which a member has resolved."""
    branches: dict[str, list[Label]] = field(default_factory=dict)
    decision_groups: dict[str, str | None] = field(default_factory=dict)
    multipliers: dict[str, float] = field(default_factory=dict)
    """For each decision whose action has been taken."""

    def add(self, question: UnsettledQuestion) -> None:
        group, decision = question.group, question.decision
        if group in self.divisors:
            raise InputError(f"A question of the group {group!r} has resolved, so no more can join it.")
        if decision in self.multipliers:
            raise InputError(f"The decision {decision!r} has been taken, so it can get no more branches.")
        if decision is not None:
            check_one_group(decision, [self.decision_groups.setdefault(decision, group), group])
            self.branches.setdefault(decision, []).append(question.name)
        if group is not None:
            self.members.setdefault(group, []).append((question.weight, decision))

    def multiplier(self, taken: UnsettledQuestion, chances: Mapping[Label, float] | None) -> float:
        """What the taken branch's losses would be multiplied by. Changes nothing."""
        if (decision := taken.decision) is None:
            raise InputError(f"{taken.name!r} is not a branch of a decision. Ask it with decision=.")
        if decision in self.multipliers:
            raise InputError(f"The decision {decision!r} has been taken already.")
        branches = self.branches[decision]
        named = labelled(chances)
        if named is not None and not (isinstance(named, dict) and named.keys() == set(branches)):
            raise InputError(f"Give a chance for each branch of {decision!r}: {listed(list(map(str, branches)))}.")
        in_order = None if named is None else [Number.read_value(named[name], "A chance") for name in branches]
        return branch_multiplier(decision, in_order, branches.index(taken.name))

    def check_resolvable(self, question: UnsettledQuestion) -> None:
        if question.decision is not None and question.decision not in self.multipliers:
            raise InputError(f"No action of {question.decision!r} has been taken yet. Call decide() first.")

    def resolve(self, question: UnsettledQuestion) -> float:
        """Close its group to new members, and return what its losses are multiplied by."""
        weight, group = question.weight, question.group
        if group is not None:
            if group not in self.divisors:
                shares = (own / len(self.branches[of]) if of else own for own, of in self.members[group])
                self.divisors[group] = group_divisor(shares)
            weight /= self.divisors[group]
        return weight if question.decision is None else weight * self.multipliers[question.decision]
