"""The instants at which a panel's questions close and resolve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Codes, Ints
from truthcast.questions.panel import UNRESOLVED, Calendar, Label, Panel
from truthcast.questions.times import NEVER


class Instants(NamedTuple):
    """Instant t has the questions `questions[starts[t]:starts[t + 1]]`, in the order of `by_name`."""

    starts: Ints
    questions: Codes


class Schedule(NamedTuple):
    """A question that nobody answered is not in it."""

    closing: Instants
    resolving: Instants
    """Annulled questions too."""
    waits: Bools
    """For each question, whether it closes at one instant and resolves at another."""

    @property
    def instants(self) -> int:
        return len(self.closing.starts) - 1


def by_name(names: Sequence[Label]) -> list[int]:
    """The order in which questions that share an instant are taken: by the code points of their names."""
    texts = list(map(str, names))
    return sorted(range(len(texts)), key=texts.__getitem__)


def schedule_of(panel: Panel) -> Schedule:
    answered = panel.sizes > 0
    if panel.calendar is None:
        turns = np.flatnonzero(answered & (panel.outcomes != UNRESOLVED)).astype(np.uint32)
        in_turn = Instants(np.arange(len(turns) + 1), turns)
        return Schedule(in_turn, in_turn, np.zeros(len(answered), bool))
    closed, resolved = Calendar(*(np.where(answered, times, NEVER) for times in panel.calendar))
    instants = np.unique(np.concatenate([closed, resolved, [NEVER]]))[:-1]
    named = np.array(by_name(panel.questions), np.uint32)
    return Schedule(_at(instants, closed, named), _at(instants, resolved, named), closed < resolved)


def _at(instants: Ints, times: Ints, named: Codes) -> Instants:
    order = named[np.argsort(times[named], kind="stable")]
    starts = np.concatenate([[0], np.searchsorted(times[order], instants, "right")])
    return Instants(starts, order[: starts[-1]])
