"""The kinds of question. Files, streams, the ledger and the forms all ask a question's kind what to do."""

from truthcast.questions.kinds.base import Kind
from truthcast.questions.kinds.chances import YES_NO_WORDS, Choice, Ordered, YesNo, show_chance
from truthcast.questions.kinds.declaring import kind_of, kind_shown_by
from truthcast.questions.kinds.many import Kinds
from truthcast.questions.kinds.numbers import LARGEST, POINT, Date, Number, level_key

__all__ = [
    "LARGEST", "POINT", "YES_NO_WORDS", "Choice", "Date", "Kind", "Kinds", "Number", "Ordered", "YesNo", "kind_of",
    "kind_shown_by", "level_key", "show_chance",
]  # fmt: skip
