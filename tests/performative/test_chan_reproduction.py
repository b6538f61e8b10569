from types import SimpleNamespace

import numpy as np
import pytest

from truthcast.studies.reproduce import chan_claims
from truthcast.studies.reproduce.chan import reproduce_chan


@pytest.fixture(scope="module")
def part():
    return reproduce_chan()


def test_each_figure_has_its_numbers_by_both_methods(part):
    assert list(part.figures) == list(part.tables) == [f"chan-figure-{number}" for number in range(1, 5)]
    assert [len(figure.axes) for figure in part.figures.values()] == [2, 3, 3, 3]
    row = next(row for row in part.tables["chan-figure-1"] if row["belief"] == 0.7)
    assert (row["rule"], row["exact"]) == ("brier", pytest.approx(0.8, abs=1e-12))
    assert row["grid"] == pytest.approx(1e-5 + 399 * (1 - 2e-5) / 499)


def test_the_claims_hold_and_their_exceptions_are_named(part):
    assert [claim.holds for claim in part.claims] == [True] * 8
    evidence = " ".join(claim.evidence for claim in part.claims)
    assert "quadratic at costs up to 0.1; spherical at costs up to 0.6" in evidence
    assert "closest everywhere: logarithmic, at α = 0.1 (cost 0)" in evidence
    assert "α = 0.9 (costs up to 0.7)." in evidence


def test_every_claim_fails_in_a_world_where_it_is_false(monkeypatch):
    def honest_only_under_log(beliefs, cost, rule, response, alpha):
        noise = np.random.default_rng(0).normal(size=np.broadcast(beliefs, cost, alpha).shape)
        return SimpleNamespace(distortion=noise * (rule != "log"))

    monkeypatch.setattr(chan_claims, "best_report", honest_only_under_log)
    curve = chan_claims.ReportCurve("brier", "drift", 0.5, 1)
    vars(curve)["by_grid"] = curve.exact.report + 0.003
    assert [claim.holds for claim in chan_claims.claims([curve])] == [False] * 8


def test_a_claim_that_holds_only_in_the_figure_names_its_setting(part):
    limited = [claim.statement for claim in part.claims if "carr" in claim.evidence]
    assert len(limited) == 2
    assert all("cost 1" in statement for statement in limited)
