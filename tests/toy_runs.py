"""Running the toy experiment of tests/runner/toy, in this process or in one of its own."""

import atexit
import os
import resource
import signal
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import psutil
from click.testing import CliRunner
from forked import CONTEXT, PATH, _become, run_forked
from joblib.externals.loky.backend.context import set_start_method

from permbn.cli.main import main
from permbn.runner.folder import StoredRun
from permbn.runner.run import run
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


def finished(config):
    """The folder of a run in which no task fails."""
    run(config)
    assert not StoredRun.load(config.output).failures()
    return config.output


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
    """`permbn run` on the toy, in a process that has seen no plug-in."""
    return run_forked("permbn", "run", "--config-dir", config_dir, "experiment=toy", *arguments)


class Driver:
    """`permbn run` on the toy, as the leader of a process group, as a shell would start it.

    It is forked with the libraries imported, and so are its workers unless they start ``afresh``.
    Its files may have ``file_size`` bytes.
    """

    def __init__(self, *arguments, file_size=None, afresh=False, **environment):
        self._errors = tempfile.NamedTemporaryFile("r", encoding="utf-8")  # noqa: SIM115
        command = ["permbn", "run", "--config-dir", str(TOY), "experiment=toy", *arguments]
        how = file_size, afresh, command, PATH, os.environ | environment, self._errors.name
        self.process = CONTEXT.Process(target=_lead, args=how)
        self.process.start()
        self.pid = self.process.pid

    def finish(self):
        """The exit status, and what was written to standard error."""
        self.process.join(PATIENCE)
        self.process.kill()
        with self._errors as errors:
            return self.process.exitcode, errors.read()


def _lead(file_size, afresh, *how):
    os.setsid()
    if not afresh:
        set_start_method("fork")
    # Tests that were started in the background would pass on an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if file_size:
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    try:
        _become(*how)
    finally:
        atexit._run_exitfuncs()  # A forked process would end without them.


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
