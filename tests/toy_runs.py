"""Running the toy experiment of tests/runner/toy, in this process or in one of its own."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import psutil
from click.testing import CliRunner
from forked import run_forked

from permbn.cli.main import main
from permbn.runner.sweep import expand

TOY = Path(__file__).parent / "runner" / "toy"
BIN = Path(sys.executable).parent
PATIENCE = 120


@cache
def _composed():
    return expand(["experiment=toy", "jobs=1"], TOY)


def toy(folder, *, jobs=1, backend=None, **settings):
    """The toy's config with other settings, at no cost of composing it again."""
    base = _composed()
    return replace(
        base,
        settings=base.settings | settings,
        output=folder,
        store=folder / "store",
        jobs=jobs,
        backend=backend or base.backend,
    )


def rows(folder):
    return pd.read_parquet(folder / "raw.parquet").drop(columns="seconds")


def assert_same_run(folder, expected):
    pd.testing.assert_frame_equal(rows(folder), rows(expected), check_exact=True)
    for name in ("report.md", "tables/means.csv"):
        assert (folder / name).read_text() == (expected / name).read_text()
    assert {path.name for path in folder.iterdir()} == {path.name for path in expected.iterdir()}


def invoke(*arguments):
    return CliRunner().invoke(main, [str(item) for item in arguments], catch_exceptions=False)


def run_apart(*arguments, config_dir=TOY):
    """`permbn run` on the toy, in a process that has seen no plug-in. Quicker than `start`."""
    return run_forked("permbn", "run", "--config-dir", config_dir, "experiment=toy", *arguments)


def start(*arguments, config_dir=TOY, **environment):
    """`permbn run` on the toy, as the leader of a process group, as a shell would start it."""
    return subprocess.Popen(
        [BIN / "permbn", "run", "--config-dir", config_dir, "experiment=toy", *arguments],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # Tests that were started in the background would pass on an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def calls(log):
    """The (task, process) of each call that the toy noted in this file."""
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [(name, int(pid)) for name, pid in map(str.split, lines)]


def stored(folder):
    return sorted(folder.glob("store/*/[!.]*.json.gz"))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
