"""What keeps the suite quick."""

import gc
import os

import composing
import hydra
import pytest

# The cores are taken by pytest's workers, and BLAS's idle threads would spin on them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in the command: searching the libraries' objects for garbage is slow.
gc.set_threshold(200_000)
hydra.compose = composing.compose

# Each of two workers starts with half of the list. These occupy the first while the second compiles
# the kernels that both need, and their slow set-up is over before any tests change hands.
FIRST = ["classifiers", "runner", "test_plugin.py", "test_docs.py"]


def pytest_collection_modifyitems(items):
    def place(item):
        name = item.nodeid.removeprefix("tests/").split("::")[0].split("/")[0]
        return FIRST.index(name) if name in FIRST else len(FIRST)

    items.sort(key=place)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture
def drawn(monkeypatch):
    """Collect a report's figures by name, without the time it takes to render them."""
    figures = {}
    monkeypatch.setattr(
        "permbn.studies.reporting.document.save_figure",
        lambda figure, _, name: figures.update({name: figure}),
    )
    return figures
