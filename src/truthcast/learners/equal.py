"""The baseline that never learns. With the linear pool it is the plain mean."""

from truthcast._runtime.compiled import Stateless
from truthcast.learners.base import Learner
from truthcast.scoring.guarantees import Guarantee


class Equal(Stateless, Learner):
    name = "equal"
    description = "Everyone keeps the same weight."
    guarantee = Guarantee("Weights ignore the forecasts, so nothing is gained by lying.", truthful=True)
    over_time = True
