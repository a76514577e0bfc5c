import pytest


@pytest.fixture
def drawn(monkeypatch):
    """Collect a report's figures by name, without the time it takes to render them."""
    figures = {}
    monkeypatch.setattr(
        "permbn.studies.reporting.document.save_figure",
        lambda figure, _, name: figures.update({name: figure}),
    )
    return figures
