"""`elf`: one lottery for the whole purse, with the shares of `wager` as its chances."""

from collections.abc import Sequence
from typing import Any

from truthcast._runtime.arrays import Floats
from truthcast.prizes.base import Payout
from truthcast.prizes.draws import Draw
from truthcast.prizes.wager import WagerPrize


class ElfPrize(WagerPrize):
    name = "elf"
    description = "A draw: one winner takes the whole purse, and a better score gives a slightly better chance."
    lottery = True

    def payout_columns(self, purse: float, draws: Sequence[Draw]) -> dict[str, list[Any]]:
        return {"tickets": list(map(str, self.tickets))}  # as text, because they are too long for a double

    def breakdown_columns(self, purse: float) -> dict[str, Floats]:
        return {"chance": self.added_shares()}

    def explanation(self, payout: Payout, purse: float, draws: Sequence[Draw]) -> str:
        equal = 1 / len(self.scores.names)
        return f"An equal chance is {equal:.4%}. The questions add {payout.share - equal:+.4%}: {payout.share:.4%}."
