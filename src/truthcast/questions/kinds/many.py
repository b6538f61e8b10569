"""The kinds of a whole contest's questions, with each different kind held once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast.questions.kinds.base import Kind
from truthcast.questions.kinds.chances import YesNo
from truthcast.questions.losses import NUMBERS, Shapes


@dataclass(frozen=True, eq=False)
class Kinds:
    """Question q has the kind `distinct[codes[q]]`, which is also `kinds[q]`."""

    distinct: tuple[Kind, ...]
    codes: Ints

    @classmethod
    def of(cls, kinds: Iterable[Kind]) -> "Kinds":
        code_of: dict[Kind, int] = {}
        codes = np.array([code_of.setdefault(kind, len(code_of)) for kind in kinds], np.int64)
        return cls(tuple(code_of), codes)

    @classmethod
    def same(cls, kind: Kind, count: int) -> "Kinds":
        return cls((kind,), np.zeros(count, np.int64))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, question: int) -> Kind:
        return self.distinct[self.codes[question]]  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Kind]:
        return map(self.distinct.__getitem__, self.codes.tolist())

    def names(self) -> list[str]:
        return [kind.name for kind in self]

    @cached_property
    def widths(self) -> Ints:
        return self.shapes.widths[self.codes]

    @cached_property
    def widest(self) -> int:
        return max((kind.width for kind in self.distinct), default=1)

    @cached_property
    def has_numbers(self) -> bool:
        return any(kind.form == NUMBERS for kind in self.distinct)

    @cached_property
    def numeric(self) -> Bools:
        """Which questions are numbers or dates."""
        return (self.shapes.forms == NUMBERS)[self.codes]  # type: ignore[no-any-return]

    @cached_property
    def yes_no(self) -> Bools:
        """Which questions are yes/no."""
        return np.array([isinstance(kind, YesNo) for kind in self.distinct], bool)[self.codes]

    @cached_property
    def options(self) -> dict[int, tuple[str, ...]]:
        if not any(kind.options for kind in self.distinct):
            return {}
        return {question: kind.options for question, kind in enumerate(self) if kind.options}

    @cached_property
    def shapes(self) -> Shapes:
        """For compiled code."""
        shapes = [kind.shape() for kind in self.distinct]
        return Shapes(
            codes=np.ascontiguousarray(self.codes, np.int64),
            forms=np.array([shape.form for shape in shapes], np.int64),
            widths=np.array([shape.width for shape in shapes], np.int64),
            level_starts=np.cumsum([0, *(len(shape.levels) for shape in shapes)], dtype=np.int64),
            levels=np.concatenate([np.zeros(0), *(shape.levels for shape in shapes)]),
            lows=np.array([shape.low for shape in shapes], np.float64),
            highs=np.array([shape.high for shape in shapes], np.float64),
            logs=np.array([shape.log for shape in shapes], np.int64),
        )
