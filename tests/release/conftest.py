import shutil

import pytest
from release.pinned import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    """The folder of one release's fixtures."""
    return request.param


@pytest.fixture
def enter(release, tmp_path, monkeypatch):
    """Work in a copy of one of a release's folders, and return the original."""

    def enter(name):
        monkeypatch.chdir(shutil.copytree(release / name, tmp_path / "copy"))
        return release / name

    return enter
