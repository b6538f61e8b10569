"""Values from a separate, slow implementation."""

import json
from pathlib import Path

import pytest

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.contest.loading import load_panel

CASES = Path(__file__).parents[1] / "cases"
REAL = json.loads((CASES / "real_data.json").read_text())


@pytest.mark.parametrize("name", REAL)
def test_real_sets_match_the_reference_on_the_compiled_path(real_data, name):
    panel = load_panel(real_data / name / "forecasts.csv", real_data / name / "outcomes.csv")
    for rate in ("0.1", "paper", "auto"):
        with compiling(True):
            result = truthcast.run(panel, rate=rate, pool="linear")
        expected, leader = REAL[name][rate], result.leaderboard.sort("weight").row(-1, named=True)
        assert result.summary["mean_loss"] == pytest.approx(expected["mean_loss"], abs=1e-9)
        assert result.summary["regret"] == pytest.approx(expected["regret"], abs=1e-9)
        assert leader["forecaster"] == expected["leader"]
        assert leader["weight"] == pytest.approx(expected["leader_weight"], abs=1e-9)
    top, expected = result.leaderboard.row(0, named=True), REAL[name]["top_scorer"]
    assert (top["forecaster"], top["score"]) == (expected["forecaster"], pytest.approx(expected["score"], abs=1e-8))
    assert result.baselines["mean"] == pytest.approx(REAL[name]["plain_mean_loss"], abs=1e-9)
