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
        mean[0] = min(weighted_mean(weights, forecasts), 1.0)
    else:
        for option in range(width):
            mean[option] = min(weighted_mean(weights, forecasts[option::width]), 1.0)


class Linear(Pool):
    name = "linear"

    @kernel
    def predict(self, question: Question, weights: Floats, together: int) -> None:
        mean_forecast(question.forecasts, weights, question.consensus)
