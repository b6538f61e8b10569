"""The paper's pool: the weighted mean of the forecasts, for each option or level."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Stateless, kernel
from truthcast.pools.base import Pool
from truthcast.questions.losses import NUMBERS
from truthcast.questions.question import Question
from truthcast.scoring.guarantees import Guarantee
from truthcast.scoring.wager import weighted_mean


class Linear(Stateless, Pool):
    name = "linear"
    description = "The weighted mean of the forecasts."
    guarantee = Guarantee(
        "The consensus is the weighted mean of the forecasts, so its loss is at most the forecasters' mean loss under "
        "their weights.",
        ("The loss is convex, as Brier's is. A number's is so only within its range: one wild answer can ruin it.",),
        truthful=True,
    )

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        width, forecasts = question.shape.width, question.forecasts
        for column in range(width):
            # Without a stride, the same sum compiles to vector instructions.
            mean = weighted_mean(weights, forecasts) if width == 1 else weighted_mean(weights, forecasts[column::width])
            question.consensus[column] = mean if question.shape.form == NUMBERS else min(mean, 1.0)
