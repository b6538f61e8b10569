from statistics import geometric_mean

import truthcast

YES_NO = (
    "forecastbench_supers", "llm_metaculus_2025", "predictionbook", "replication_surveys", "replicats",
    "solar_flares_c1", "solar_flares_m1", "squiggle_afl",
)  # fmt: skip


def test_the_default_meets_its_targets_against_the_plain_mean(real_data):
    ratios = {}
    for name in (*YES_NO, "flusight_trend", "gjp_first_week"):
        result = truthcast.run(real_data / name / "forecasts.csv", real_data / name / "outcomes.csv")
        ratios[name] = result.summary["mean_loss"] / result.baselines["mean"]
    assert geometric_mean(ratios[name] for name in YES_NO) <= 0.93
    assert max(ratios.values()) <= 1.02
    assert ratios["flusight_trend"] <= 0.90
