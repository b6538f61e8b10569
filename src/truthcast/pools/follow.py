"""The paper's other way to predict: follow one forecaster, drawn by weight."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Stateless, kernel
from truthcast.pools.base import Pool
from truthcast.questions.question import Question
from truthcast.scoring.guarantees import Guarantee
from truthcast.scoring.sampling import pick


class Follow(Stateless, Pool):
    name = "follow"
    description = "The forecast of one forecaster, drawn by weight."
    guarantee = Guarantee(
        "The consensus is one forecaster's own forecast, drawn by weight, so its expected loss is the forecasters' "
        "mean loss under their weights.",
        truthful=True,
    )
    draws = True

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        follow(question, weights, pick(weights, question.drawn["uniform"]))


@kernel
def follow(question: Question, weights: Floats, seat: int) -> None:
    total, drawn = 0.0, question.drawn
    for other in range(len(weights)):
        total += weights[other]
    drawn["seat"], drawn["weight"], drawn["chance"] = seat, weights[seat], weights[seat] / total
    for option in range(question.width):
        question.consensus[option] = question.forecasts[seat * question.width + option]
