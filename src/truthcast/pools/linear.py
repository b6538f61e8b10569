"""The paper's pool: the weighted mean of the forecasts."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.pools.base import Pool
from truthcast.questions.question import Question
from truthcast.scoring.wager import weighted_mean


@kernel
def mean_forecast(forecasts: Floats, weights: Floats, mean: Floats) -> None:
    width = len(mean)
    if width == 1:  # the same sum without a stride, which compiles to vector instructions
        mean[0] = weighted_mean(weights, forecasts)
    else:
        for option in range(width):
            mean[option] = weighted_mean(weights, forecasts[option::width])


class Linear(Pool):
    name = "linear"

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        mean_forecast(question.forecasts, weights, question.consensus)
