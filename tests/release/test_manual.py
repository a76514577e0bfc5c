"""The released docstrings' examples run, and the manual's `permbn run` commands are accepted."""

import doctest
import pkgutil
import shlex

import pytest
from release.pinned import HERE, read
from study_rows import make_study

from permbn.cli.run import command
from permbn.runner.sweep import expand

EXAMPLES = [pair for path in HERE.glob("*/manual/docstrings.json") for pair in read(path).items()]
RUNS = [line for path in HERE.glob("*/manual/runs.txt") for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("name", "code"), EXAMPLES, ids=[name for name, _ in EXAMPLES])
def test_a_docstrings_example_runs(name, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    today = doctest.DocTestParser().get_examples(pkgutil.resolve_name(f"permbn.{name}").__doc__)
    # test_docstrings.py runs those that have not changed.
    if code != "".join(example.source for example in today):
        exec(code, {})


# The others need the reader's own folder.
@pytest.mark.parametrize("line", [line for line in RUNS if "--config-dir mine" not in line])
def test_a_run_is_accepted(line, monkeypatch):
    monkeypatch.chdir(HERE.parents[1])
    given = command.make_context("run", shlex.split(line, comments=True)[2:]).params
    job = expand(given["overrides"], given["config_dir"], given["multirun"])
    make_study(getattr(job, "points", [job])[0])
