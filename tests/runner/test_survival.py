"""Real processes, killed and starved. Each time, the finished run must equal a calm one."""

import os
import random
import signal
import time

import psutil
import pytest
from forked import CONTEXT
from toy_runs import (
    Driver,
    assert_same_run,
    calls,
    finished,
    has_ended,
    invoke,
    stored,
    toy,
    wait_for,
)

from permbn import InputError
from permbn.runner.run import run

SLOW = {"repeats": 15, "pause": 0.03}


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    return finished(toy(tmp_path_factory.mktemp("calm"), **SLOW | {"pause": 0}))


def start_slow(folder, **environment):
    arguments = [f"{key}={value}" for key, value in SLOW.items()]
    return Driver(*arguments, "jobs=2", f"output={folder}", **environment)


def descendants_once_busy(driver, folder):
    wait_for(lambda: len(stored(folder)) > 5)
    return psutil.Process(driver.pid).children(recursive=True)


def test_sigkill_at_random_moments(tmp_path):
    settings, total = {"repeats": 8, "pause": 0.004}, 17
    run(toy(tmp_path / "calm", **settings))
    rng, unfinished = random.Random(0), 0
    for attempt in range(12):
        config = toy(tmp_path / str(attempt), **settings)
        driver = CONTEXT.Process(target=run, args=(config,))
        driver.start()
        # Two kills in three fall among the tasks, and the third among the final writes.
        count, delay = (rng.randrange(total), 0.005) if attempt % 3 else (total, 0.08)
        wait_for(lambda folder=config.output, count=count: len(stored(folder)) >= count)
        time.sleep(rng.uniform(0, delay))
        driver.kill()
        driver.join()
        unfinished += not (config.output / "report.md").exists()
        kept = {path: path.stat().st_ino for path in stored(config.output)}
        assert "Traceback" not in invoke("report", config.output).output
        run(config)
        assert_same_run(config.output, tmp_path / "calm")
        assert not list(config.output.glob(".partial-*"))
        assert kept == {path: path.stat().st_ino for path in kept}
    assert unfinished >= 3


def test_a_killed_driver_leaves_no_workers_and_no_lock(tmp_path, calm):
    driver = start_slow(tmp_path)
    children = descendants_once_busy(driver, tmp_path)
    driver.process.kill()
    driver.finish()
    assert len(children) >= 2
    wait_for(lambda: all(map(has_ended, children)))
    run(toy(tmp_path, **SLOW))
    assert_same_run(tmp_path, calm)


def test_ctrl_c_does_not_wait_for_tasks_and_says_how_to_resume(tmp_path, calm, log):
    driver = start_slow(tmp_path / "out", afresh=True, TOY_HANG="2-5")
    children = descendants_once_busy(driver, tmp_path / "out")
    wait_for(lambda: "2-5" in dict(calls(log)))
    os.killpg(driver.pid, signal.SIGINT)
    status, errors = driver.finish()
    assert status == 130
    assert errors.endswith("run the same command again to resume.\n")
    assert "Traceback" not in errors
    assert "Warning" not in errors
    wait_for(lambda: all(map(has_ended, children)))
    assert "did not finish" in invoke("report", tmp_path / "out").stderr
    run(toy(tmp_path / "out", **SLOW))
    assert_same_run(tmp_path / "out", calm)


def test_a_killed_worker_and_a_second_run_on_the_folder_change_nothing(tmp_path, calm, log):
    config = toy(tmp_path / "out", **SLOW)
    driver = start_slow(config.output, TOY_HANG="2-5")
    wait_for(lambda: "2-5" in dict(calls(log)))
    with pytest.raises(InputError, match="Another run is writing"):
        run(config)
    os.kill(dict(calls(log))["2-5"], signal.SIGKILL)
    status, errors = driver.finish()
    assert status == 0, errors
    assert "Traceback" not in errors
    assert_same_run(config.output, calm)


def test_a_task_that_always_kills_its_worker_is_the_only_failure(tmp_path):
    status, errors = Driver("jobs=2", f"output={tmp_path}", TOY_CRASH="3-0").finish()
    assert status == 1
    assert "1 of the tasks failed" in errors
    assert "size=3 repeat=0: Its worker died" in errors


@pytest.mark.parametrize(("limit", "kept"), [(10_000, 2), (40_000, 9)], ids=["store", "table"])
def test_a_failing_write_loses_nothing(limit, kept, tmp_path):
    settings = {"sizes": [2, 2000], "repeats": 4}
    driver = Driver(
        "sizes=[2,2000]",
        "repeats=4",
        "jobs=1",
        f"output={tmp_path}/out",
        file_size=limit,
    )
    status, errors = driver.finish()
    assert status == 1
    assert "File too large" in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert len(stored(tmp_path / "out")) == kept
    assert not list(tmp_path.rglob(".partial-*"))
    run(toy(tmp_path / "out", **settings))
    run(toy(tmp_path / "calm", **settings))
    assert_same_run(tmp_path / "out", tmp_path / "calm")
