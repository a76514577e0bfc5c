"""A real scheduler and two workers on loopback. The toy's folder is not on their path."""

import json
import os
import shutil
import signal
import socket
from types import SimpleNamespace

import pytest
from forked import CONTEXT, PATH, _become
from study_rows import skip_figures
from toy_runs import (
    PATIENCE,
    TOY,
    Driver,
    assert_same_run,
    calls,
    rows,
    run_apart,
    stored,
    toy,
    wait_for,
)

from permbn import InputError
from permbn.runner.run import run
from permbn.runner.sweep import expand

distributed = pytest.importorskip("distributed")
from permbn.runner import cluster as module  # noqa: E402

DASK = """
import importlib, sys
importlib.import_module(f"distributed.cli.dask_{sys.argv[1]}").main(sys.argv[2:])
"""
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file, log, processes = folder / "scheduler.json", folder / "calls.log", []
    environment = os.environ | {
        "TOY_LOG": str(log),
        "TOY_HANG": "7-1",
        "TOY_CRASH": "9-0",
        "TMPDIR": str(folder),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
    }

    def dask(*arguments):
        arguments = [*arguments, *LOOPBACK, "--scheduler-file", str(file)]
        how = ["python", "-c", DASK, *arguments], PATH, environment, os.devnull
        processes.append(CONTEXT.Process(target=_become, args=how))
        processes[-1].start()

    try:
        dask("scheduler", "--port", "0")
        for _ in range(2):
            dask("worker", "--nthreads", "1", "--no-nanny")
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
        backend = {"name": "dask", "address": address, "timeout": PATIENCE}
        yield SimpleNamespace(backend=backend, log=log, scheduler=processes[0])
    finally:
        for process in processes:
            process.kill()
            process.join()


def on(cluster, folder):
    return "backend=dask", f"backend.address={cluster.backend['address']}", f"output={folder}"


def test_the_rows_are_a_local_runs_with_a_plugin_too(cluster, tmp_path):
    settings = {"repeats": 12, "tests": ["Share"], "pause": 0.01}
    run(toy(tmp_path / "dask", backend=cluster.backend, **settings))
    run(toy(tmp_path / "local", **settings))
    assert_same_run(tmp_path / "dask", tmp_path / "local")
    assert len(calls(cluster.log)) == 25


def test_a_network_travels_with_its_tasks(cluster, tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    grid = ["experiment=structure", "networks=[asia]", "tests=[AG]", "sample_sizes=[60]"]
    grid.append("repeats=1")
    run(expand([*grid, *on(cluster, tmp_path / "dask")]))
    run(expand([*grid, "jobs=1", f"output={tmp_path}/local"]))
    assert rows(tmp_path / "dask").equals(rows(tmp_path / "local"))


NESTED = """
import pandas as pd
import permbn

class Empty(permbn.Learner):
    def learn(self, data, knowledge, seed):
        return permbn.Graph(nodes=data.names)

class Share(permbn.CountTest):
    def __init__(self, power):
        pass

    def test_counts(self, tables, levels, alpha, rng):
        frame = pd.DataFrame({"a": [*"xy"] * 10, "b": [*"xxyy"] * 5})
        found = permbn.bootstrap(frame, learner=Empty(), resamples=2, jobs=2)
        return permbn.CIResult.from_p(len(found), alpha)
"""


def test_a_plugin_that_bootstraps_finishes(cluster, tmp_path):
    folder = shutil.copytree(TOY, tmp_path / "nested")
    (folder / "toy_plugin.py").write_text(NESTED)
    done = run_apart(*on(cluster, tmp_path / "out"), "tests=[Share]", config_dir=folder)
    assert done.returncode == 0, done.stderr
    assert rows(tmp_path / "out")["value"].iloc[-1] == 0


def test_workers_drop_the_plugin_of_an_earlier_run(cluster, tmp_path):
    folder = shutil.copytree(TOY, tmp_path / "edited")
    (folder / "toy_constants.py").write_text("NUMERATOR = 3.5\n")
    run(expand(["experiment=toy", *on(cluster, tmp_path / "out"), "tests=[Share]"], folder))
    assert rows(tmp_path / "out")["value"].iloc[-1] == 3.5 / 14
    run(toy(tmp_path / "out", backend=cluster.backend, tests=["Share"]))
    assert rows(tmp_path / "out")["value"].iloc[-1] == 7 / 14


def test_workers_with_other_code_are_refused(cluster, tmp_path, monkeypatch):
    other = module._installation() | {"numpy": "0.1"}
    monkeypatch.setattr(module, "_installation", lambda: other)
    with pytest.raises(InputError, match=r"worker has numpy .* driver has 0\.1"):
        run(toy(tmp_path, backend=cluster.backend))
    assert not stored(tmp_path)


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    run(toy(tmp_path / "local", sizes=[6, 7], repeats=6))
    cluster.log.write_text("start 0\n")
    driver = Driver(*on(cluster, tmp_path / "dask"), "sizes=[6,7]", "repeats=6")
    wait_for(lambda: "7-1" in dict(calls(cluster.log)))
    os.kill(dict(calls(cluster.log))["7-1"], signal.SIGKILL)
    status, errors = driver.finish()
    assert status == 0, errors
    assert_same_run(tmp_path / "dask", tmp_path / "local")


def test_the_loss_of_the_last_worker_is_said_once(monkeypatch, capsys):
    answers = [{"a": 1}, {"a": 1}, {"a": 1}, {}, {"b": 1}]

    def wait(*_):
        if answers:
            raise TimeoutError

    monkeypatch.setattr(module, "wait", wait)
    client = SimpleNamespace(nthreads=lambda: answers.pop(0), wait_for_workers=lambda _: None)
    module.Cluster(client, "there", ())._wait(set())
    assert capsys.readouterr().err == "Waiting for a worker to join there.\n"


def test_a_lost_scheduler_ends_the_run_with_one_line(cluster, tmp_path):
    """This ends the cluster, so it comes last."""
    cluster.log.write_text("start 0\n")
    driver = Driver(*on(cluster, tmp_path), "sizes=[6,7]", "backend.timeout=3")
    wait_for(lambda: "7-1" in dict(calls(cluster.log)))
    cluster.scheduler.kill()
    status, errors = driver.finish()
    assert status == 1
    assert errors.splitlines()[-1].startswith("Error: Lost the dask scheduler")
    assert "Traceback" not in errors, errors


def test_an_unreachable_scheduler_is_named(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        backend = {"name": "dask", "address": address, "timeout": 0.3}
        with pytest.raises(InputError, match=f"No dask scheduler answers at {address}"):
            run(toy(tmp_path / "out", backend=backend))
    assert not (tmp_path / "out").exists()
