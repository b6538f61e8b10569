"""The scheduled closes of open questions, so that finding the next takes no search."""

import heapq


class Deadlines:
    def __init__(self) -> None:
        self._moments: list[int] = []
        """A heap. Below its top, it may still hold moments at which nothing closes any more."""
        self._closing: dict[int, dict[int, str]] = {}
        """For each moment, the questions' ids by their numbers."""

    def add(self, moment: int, number: int, question: str) -> None:
        if moment not in self._closing:
            heapq.heappush(self._moments, moment)
        self._closing.setdefault(moment, {})[number] = question

    def remove(self, moment: int, number: int) -> None:
        del self._closing[moment][number]
        while self._moments and not self._closing[self._moments[0]]:
            del self._closing[heapq.heappop(self._moments)]

    def first_by(self, time: int) -> tuple[int, list[str]] | None:
        """The first moment, if it is no later than `time`, and its questions in the order asked."""
        if not self._moments or self._moments[0] > time:
            return None
        moment = self._moments[0]
        return moment, [question for _, question in sorted(self._closing[moment].items())]
