import pytest


@pytest.fixture
def log(tmp_path, monkeypatch):
    """The file in which the toy's tasks note that they ran."""
    path = tmp_path / "calls.log"
    monkeypatch.setenv("TOY_LOG", str(path))
    return path
