import pytest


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
