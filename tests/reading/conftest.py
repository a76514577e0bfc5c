import shutil
from pathlib import Path

import pytest

from permbn.data.advice import COMMAND_LINE
from permbn.reading.options import ReadOptions
from permbn.reading.reader import read_tables


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(tmp_path, notes):
    """Read text or bytes, a file of inputs/ given as a Path, or with None the file ``name``."""

    def read(content, name="données (1).csv", **options):
        if isinstance(content, Path):
            name = shutil.copy(Path(__file__).parent / "inputs" / content, tmp_path)
        elif content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tables([tmp_path / name], ReadOptions(**options), notes.append)[0]

    # The messages are those of the commands.
    token = COMMAND_LINE.set(True)
    yield read
    COMMAND_LINE.reset(token)
