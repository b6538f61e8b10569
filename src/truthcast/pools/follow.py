"""The paper's other way to predict: follow one forecaster, drawn by weight."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.pools.base import Pool
from truthcast.questions.question import ASKED, Question
from truthcast.scoring.sampling import pick


class Follow(Pool):
    name = "follow"
    draws = True

    @kernel
    def predict(self, question: Question, weights: Floats, together: int) -> None:
        follow(question, pick(weights, question.draw))


@kernel
def follow(question: Question, seat: int) -> None:
    question.notes[ASKED] = seat
    for option in range(question.width):
        question.consensus[option] = question.forecasts[seat * question.width + option]
