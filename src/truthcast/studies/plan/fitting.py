"""Fit the model to a past contest, by the three things that decide how a prize behaves."""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats
from truthcast.errors import InputError
from truthcast.prizes.scores import question_worth
from truthcast.questions.panel import NO_CODE, Panel
from truthcast.scoring.exact import POINTS, earnings
from truthcast.scoring.rules import Brier
from truthcast.studies.plan.crowd import MASSES, NODES, RANGES, Crowd, chance_of

FEWEST_ANSWERS = 2
"""For each forecaster, on average. With fewer, skill cannot be told from luck."""
STAND_INS = 12
"""How many forecasters stand for a larger field while fitting."""
FINEST_STEP = 0.01
SIGNALS = np.linspace(-6, 6, 97)


class Traits(NamedTuple):
    """All in Brier loss, on last forecasts. An advantage is the others' mean loss less one's own."""

    mean_loss: float
    luck: float
    """The standard deviation of one forecaster's advantage from question to question."""
    skill: float
    """The standard deviation of mean advantage across forecasters, with luck taken out."""


class Fit(NamedTuple):
    crowd: Crowd
    observed: Traits
    modelled: Traits


def fit_crowd(panel: Panel) -> Fit:
    """Losses on numbers are on another scale than the model's, so those questions add only to the contest's size."""
    counts = (question_worth(panel) > 0) & (panel.outcomes >= 0)
    contested = counts & (panel.sizes > 1) & ~panel.kinds.numeric
    observed, forecasters, answers = _observe(panel, np.repeat(contested, panel.sizes))
    answered = answers / forecasters / np.count_nonzero(counts & ~panel.kinds.numeric)
    groups = np.full(len(counts), NO_CODE) if panel.groups is None else panel.groups
    alone = groups == NO_CODE
    questions = int(np.count_nonzero(counts & alone)) + len(np.unique(groups[counts & ~alone]))
    sized, rivals = Crowd(forecasters, questions, float(answered)), answers / int(np.count_nonzero(contested)) - 1
    crowd = _closest(sized, observed, rivals)
    return Fit(crowd, observed, traits_of(crowd, rivals))


def _observe(panel: Panel, contested: Bools) -> tuple[Traits, int, int]:
    """The traits by one-way analysis of variance, and how many forecasters and answers they come from."""
    _, who, sizes = np.unique(panel.codes()[contested], return_inverse=True, return_counts=True)
    forecasters, answers = len(sizes), len(who)
    if not answers or answers < FEWEST_ANSWERS * forecasters:
        raise InputError(
            "Too few resolved questions that ask for chances were answered by two or more forecasters to tell skill "
            "from luck. "
            "Give --forecasters and --questions in place of the files."
        )
    earned = earnings(replace(panel, history=None), Brier(), of_others=True, closing_share=0.0)
    advantages = earned.advantage[contested] / POINTS
    means = np.bincount(who, advantages) / sizes
    within = ((advantages - means[who]) ** 2).sum() / (answers - forecasters)
    between = (sizes @ means**2 - (forecasters - 1) * within) / (answers - sizes @ sizes / answers)
    mean_loss = float(earned.loss[contested].mean()) / POINTS
    return Traits(mean_loss, math.sqrt(within), math.sqrt(max(between, 0))), forecasters, answers


def traits_of(crowd: Crowd, rivals: float) -> Traits:
    """What `_observe` would find in a long contest, with this many others answering each question."""
    field = replace(crowd, forecasters=min(crowd.forecasters, STAND_INS))
    truths = crowd.spread * NODES
    beliefs = np.array([_beliefs_by_truth(crowd, noise) for noise in field.noises()])
    losses = np.stack([Brier().binary(beliefs, outcome) for outcome in (0.0, 1.0)], axis=1)
    likelihood = np.array([1 - chance_of(truths), chance_of(truths)]) * MASSES  # outcomes × truths
    means = ((losses @ MASSES) * likelihood).sum(axis=(1, 2))
    centred = losses - (losses @ MASSES).mean(axis=0)[..., None]
    variance = float((((centred**2) @ MASSES).mean(axis=0) * likelihood).sum() - means.var())
    skill = float(means.std(ddof=1)) * crowd.forecasters / (crowd.forecasters - 1)
    return Traits(float(means.mean()), math.sqrt(max(variance, 0) * (1 + 1 / rivals)), skill)


def _beliefs_by_truth(crowd: Crowd, noise: float) -> Floats:
    """At each node of the true log-odds, and each node of the noise."""
    seen = (crowd.spread * NODES[:, None] + noise * NODES) / math.hypot(crowd.spread, noise)
    return np.interp(seen, SIGNALS, crowd.beliefs(SIGNALS, noise))


def _closest(crowd: Crowd, observed: Traits, rivals: float) -> Crowd:
    """A compass search on the relative errors of the three traits."""
    scales = np.maximum(observed, 0.005)

    def misfit(trial: Crowd) -> float:
        return float(((np.subtract(traits_of(trial, rivals), observed) / scales) ** 2).sum())

    step, least = 0.32, misfit(crowd)
    while step >= FINEST_STEP:
        before = least
        for name, sign in product(("spread", "noise", "skill_spread"), (1, -1)):
            value = round(float(np.clip(getattr(crowd, name) + sign * step, *RANGES[name])), 2)
            if (error := misfit(trial := replace(crowd, **{name: value}))) < least:  # type: ignore[arg-type]
                crowd, least = trial, error
        if least == before:
            step /= 2
    return crowd
