"""The scratch files of a command that was killed as it wrote."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from permbn.cli.main import main
from permbn.writing.files import atomic_path

FIT = "fit t.csv --target a --objective ml --no-picture -o m.json"


def left_behind(name):
    with atomic_path(Path(name)) as scratch:
        scratch.touch()
    Path(name).unlink()
    scratch.write_text("half")
    return scratch


@pytest.mark.parametrize(
    ("commands", "names"),
    [
        (["learn t.csv -o ."], ["graph.json", "bootstrap.csv"]),
        ([f"{FIT} --bif m.bif"], ["m.json", "m.png", "m.bif"]),
        ([FIT, "predict m.json t.csv -o p.csv"], ["p.csv"]),
    ],
)
def test_the_next_run_removes_its_own_and_no_others(tmp_path, monkeypatch, commands, names):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a,b\n" + "x,u\ny,v\nx,v\n" * 10)
    *_, other = map(left_behind, [*names, "other.json"])
    for command in commands:
        assert CliRunner().invoke(main, command.split(), catch_exceptions=False).exit_code == 0
    assert list(Path().glob(".partial-*")) == [other]
