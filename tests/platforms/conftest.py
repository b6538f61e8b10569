import pytest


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
