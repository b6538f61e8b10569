from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import truthcast

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def example_files():
    return EXAMPLES / "forecasts.csv", EXAMPLES / "outcomes.csv"


@pytest.fixture(scope="session")
def example(example_files):
    return truthcast.Report(truthcast.run(*example_files), "A synthetic tournament")


@pytest.fixture(scope="session")
def awkward_names():
    return [
        "=1+1",
        "<script>document.title='run'</script>",
        "</text><img src=x onerror=alert(1)>",
        "$x_^$ and $y$",
        "{{ 7 * 7 }}",
        "[bold]red\x1b[31m",
        "_quiet",
        "山田太郎",
        "محمد عبد الله",
        "W" * 300,
    ]


@pytest.fixture(scope="session")
def awkward_files(tmp_path_factory, awkward_names):
    """Each name serves as a forecaster, a question, its title and an option. Two questions are open."""
    folder, chances = tmp_path_factory.mktemp("awkward"), np.random.default_rng(0)
    rows = [
        (question, forecaster, option, chance)
        for question in awkward_names
        for forecaster in awkward_names
        for option, chance in zip((question, "other"), chances.dirichlet([1, 1]), strict=True)
    ]
    pl.DataFrame(rows, ["question", "forecaster", "option", "probability"], orient="row").write_csv(folder / "f.csv")
    outcomes = {"question": awkward_names, "title": awkward_names, "outcome": [*awkward_names[:-2], None, None]}
    pl.DataFrame(outcomes).write_csv(folder / "o.csv")
    return folder / "f.csv", folder / "o.csv"


@pytest.fixture(scope="session")
def awkward(awkward_files, awkward_names):
    return truthcast.Report(truthcast.run(*awkward_files), awkward_names[1])


@pytest.fixture(scope="session")
def mixed_frames():
    """Three forecasters on twelve weeks of sales, a launch date, a cost, a yes/no question and ordered options."""
    random, rows, outcomes = np.random.default_rng(3), [], []
    spreads = {"ann": 10, "bob": 25, "cat": 4}
    for week in range(12):
        sales, day = 100 + 10 * week, date(2026, 1, 5) + timedelta(weeks=week)
        outcomes.append((f"week {week}", f"{sales + random.normal(0, 8):.1f}", "sales", day, "0", "400", None))
        for name, spread in spreads.items():
            guess = sales + random.normal(0, spread / 2)
            ends = {0.1: guess - spread, 0.5: guess, 0.9: guess + spread}
            rows += [(f"week {week}", name, level, f"{value:.1f}", None, None) for level, value in ends.items()]
    last = date(2026, 4, 1)
    for place, name in enumerate(spreads):
        for level, month in {0.1: 5, 0.5: 6 + place, 0.9: 10}.items():
            rows.append(("launch", name, level, f"2026-{month:02}-01", None, None))
        rows.append(("profit", name, 0.5, str(-20 * place), None, None))
        rows.append(("rain", name, None, None, None, 0.3 + 0.2 * place))
        rows += [("mood", name, None, None, *pair) for pair in {"low": 0.2, "mid": 0.5, "high": 0.3}.items()]
    outcomes += [
        ("launch", "2026-07-11", None, last, "2026-04-01", "2026-12-31", None),
        ("profit", "-15", None, last, "-100", "100", None),
        ("rain", "yes", None, last, None, None, None),
        ("mood", "high", None, last, None, None, "low|mid|high"),
    ]
    forecasts = ["question", "forecaster", "quantile", "value", "option", "probability"]
    asked = ["question", "outcome", "series", "resolved_at", "low", "high", "order"]
    return tuple(
        pl.DataFrame(*pair, orient="row", infer_schema_length=None) for pair in ((rows, forecasts), (outcomes, asked))
    )


@pytest.fixture(scope="session")
def mixed(mixed_frames):
    result = truthcast.run(*mixed_frames, by="kind", baseline="bob")
    return truthcast.Report(result, prize=truthcast.prize(result.panel, purse=500))
