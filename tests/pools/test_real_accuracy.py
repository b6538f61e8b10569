from statistics import geometric_mean

import numpy as np

import truthcast

YES_NO = (
    "forecastbench_supers", "llm_metaculus_2025", "predictionbook", "replication_surveys", "replicats",
    "solar_flares_c1", "solar_flares_m1", "squiggle_afl",
)  # fmt: skip
NUMBERS = ("flusight", "uk_crowd", "spf_intervals", "kit_weather", "power_prices", "m3_monthly", "electric_load")


def test_the_default_meets_its_targets_against_the_plain_mean(real_data):
    ratios = {}
    for name in (*YES_NO, "flusight_trend", "gjp_first_week"):
        result = truthcast.run(real_data / name / "forecasts.csv", real_data / name / "outcomes.csv")
        ratios[name] = result.summary["mean_loss"] / result.baselines["mean"]
    assert geometric_mean(ratios[name] for name in YES_NO) <= 0.91
    assert max(ratios.values()) <= 1.02
    assert ratios["flusight_trend"] <= 0.90


def run_numbers(folder):
    return truthcast.run(folder / "forecasts.csv.gz", folder / "outcomes.csv")


def test_the_default_meets_its_targets_against_the_plain_median(real_data):
    ratios = {}
    for name in NUMBERS:
        result = run_numbers(real_data / "numeric" / name)
        asked, series = result.asked, result.panel.series
        ours, plain = (
            truthcast.weighted_interval_score(values.reshape(len(series), -1), asked.happened, asked.kinds[0].levels)
            for values in (asked.consensus, result.baseline_forecasts["median"])
        )
        ratios[name] = np.mean(ours / (np.bincount(series, plain) / np.bincount(series))[series])
    assert geometric_mean(ratios.values()) <= 0.95
    assert max(ratios.values()) <= 1.02
    assert ratios["flusight"] <= 0.94


def test_overconfident_experts_get_an_interval_that_covers(real_data):
    assert run_numbers(real_data / "numeric" / "cooke").numbers["consensus"]["coverage"]["0.9"] >= 0.8
