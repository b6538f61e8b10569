import pytest

from truthcast.errors import InputError
from truthcast.io.layout import Layout
from truthcast.io.reading import read_panel


@pytest.fixture
def save(tmp_path):
    def write(content, name):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read a contest from its files' text or bytes. Anything else is passed on as it is."""

    def panel(forecasts, outcomes=None, timing="auto", **layout):
        given = {"forecasts.csv": forecasts, "outcomes.csv": outcomes}
        sources = [save(item, name) if isinstance(item, str | bytes) else item for name, item in given.items()]
        return read_panel(*sources, timing=timing, layout=Layout(**layout))

    return panel


@pytest.fixture
def refusal(read):
    def message(*sources, **options):
        with pytest.raises(InputError) as caught:
            read(*sources, **options)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def contents():
    """A panel as {question: (outcome, {forecaster: forecast})}."""

    def spell(panel):
        spelled = {}
        for number, question in enumerate(panel.questions):
            who = panel.who[panel.starts[number] : panel.starts[number + 1]]
            reports = panel.forecasts[panel.cells[number] : panel.cells[number + 1]].reshape(-1, panel.widths[number])
            menu, outcome = panel.options.get(number), int(panel.outcomes[number])
            forecasts = [dict(zip(menu, row, strict=True)) if menu else row[0] for row in reports.tolist()]
            named = {panel.forecasters[code]: forecast for code, forecast in zip(who, forecasts, strict=True)}
            spelled[question] = (menu[outcome] if menu and outcome >= 0 else outcome, named)
        return spelled

    return spell
