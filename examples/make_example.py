"""Write the synthetic example tournament. Every forecaster, question and outcome in it is made up."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

QUESTIONS, STILL_OPEN = 160, 4
# name: (noise in what they see, how much they stretch their log-odds, share of questions answered)
CROWD = {
    "sharp-eyed": (0.5, 1.0, 0.95),
    "steady": (0.9, 1.0, 1.0),
    "late-joiner": (0.6, 1.0, 1.0),
    "exaggerator": (0.9, 2.5, 1.0),
    "timid": (0.9, 0.4, 1.0),
    "easy-ones-only": (1.4, 1.0, 1.0),
    "part-timer": (1.1, 1.0, 0.4),
    "hazy": (2.2, 1.0, 0.9),
    "bluffer": (3.0, 4.0, 0.9),
    "coin-tosser": (50.0, 1.0, 0.8),
}
SPREAD = 1.8


def main() -> None:
    random = np.random.default_rng(2)
    forecasts, outcomes = [], []
    for number in range(QUESTIONS):
        question, day = f"q{number + 1:03}", date(2026, 1, 5) + timedelta(days=2 * number)
        log_odds = random.normal(0, SPREAD)
        happened = random.random() < 1 / (1 + np.exp(-log_odds))
        resolved = number < QUESTIONS - STILL_OPEN
        outcome = ("yes" if happened else "no") if resolved else None
        outcomes.append(
            (question, outcome, day - timedelta(days=1), day if resolved else None, f"Synthetic event {number + 1}")
        )
        for name, (noise, stretch, turnout) in CROWD.items():
            absent = (name == "late-joiner" and number < 60) or (name == "easy-ones-only" and abs(log_odds) < 2)
            seen = (log_odds + random.normal(0, noise)) * SPREAD**2 / (SPREAD**2 + noise**2)
            chance = round(float(np.clip(1 / (1 + np.exp(-stretch * seen)), 0.01, 0.99)), 2)
            if random.random() < turnout and not absent:
                forecasts.append((question, name, chance, day - timedelta(days=1)))
    folder = Path(__file__).parent
    columns = ["question", "forecaster", "probability", "time"]
    pl.DataFrame(forecasts, columns, orient="row").write_csv(folder / "forecasts.csv")
    columns = ["question", "outcome", "scheduled_close_at", "resolved_at", "title"]
    pl.DataFrame(outcomes, columns, orient="row").write_csv(folder / "outcomes.csv")


if __name__ == "__main__":
    main()
