from pathlib import Path

import pytest

from permbn.writing.files import atomic_paths, write_text


@pytest.mark.parametrize("moves", range(4))
def test_an_interrupted_result_is_never_mixed_with_the_earlier_one(tmp_path, monkeypatch, moves):
    paths = [tmp_path / name for name in "abcd"]
    for path in paths:
        path.write_text("old")
    allowed, replace = iter(range(moves)), Path.replace

    def move(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        replace(source, target)

    monkeypatch.setattr(Path, "replace", move)
    try:
        with atomic_paths(paths) as scratch:
            for path in paths[:3]:
                write_text("new", scratch[path])
            assert [path.read_text() for path in paths] == ["old"] * 4
    except KeyboardInterrupt:
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == (["new"] * moves or ["old"])
