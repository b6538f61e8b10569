import pytest

from truthcast.errors import InputError
from truthcast.io.reading import read_panel


@pytest.fixture
def save(tmp_path):
    def write(content, name):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read a contest from its files' text, or from paths."""

    def panel(forecasts, outcomes=None, timing="auto"):
        given = {"forecasts.csv": forecasts, "outcomes.csv": outcomes}
        sources = [save(item, name) if isinstance(item, str) else item for name, item in given.items()]
        return read_panel(*sources, timing=timing)

    return panel


@pytest.fixture
def refusal(read):
    def message(*sources):
        with pytest.raises(InputError) as caught:
            read(*sources)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def contents():
    """A panel as {question: (outcome, {forecaster: forecast})}. An outcome that is lacking is its code."""

    def spell(panel):
        spelled = {}
        for number, (question, kind) in enumerate(zip(panel.questions, panel.kinds, strict=True)):
            who = panel.codes()[panel.starts[number] : panel.starts[number + 1]]
            forecasts = panel.forecasts[panel.cells[number] : panel.cells[number + 1]].reshape(-1, kind.width).round(9)
            named = {
                panel.forecasters[code]: kind.plain_forecast(row) for code, row in zip(who, forecasts, strict=True)
            }
            code = panel.outcomes[number]
            spelled[question] = (kind.plain_outcome(panel.happened[number]) if code >= 0 else code, named)
        return spelled

    return spell
