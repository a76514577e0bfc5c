from itertools import product
from types import SimpleNamespace

from toy_runs import TOY, invoke

from permbn.runner.forecast import Forecast
from permbn.runner.study import Task
from permbn.runner.worker import Call, run_batch
from permbn.writing import progress as module

COSTS = {"small": 1, "large": 300, "quick": 0.1, "slow": 5}


def cost(task):
    return COSTS[task.cell["network"]] * COSTS[task.cell["learner"]]


def test_the_forecast_is_absent_until_it_is_within_a_factor_of_two():
    grid = product(["small", "large"], range(10), ["quick", "slow"])
    tasks = [Task(len, {"network": a, "repeat": b, "learner": c}, {}) for a, b, c in grid]
    forecast, ratios = Forecast(tasks), []
    assert sum(forecast.telling([task] for task in tasks)) == 3
    for done, task in enumerate(tasks[:-1], 1):
        forecast.note(task, cost(task))
        ratios.append((forecast.seconds() or 0) / sum(map(cost, tasks[done:])))
    assert ratios[:20] == [0] * 20
    assert all(0.5 < ratio < 2 for ratio in ratios[21:])


def test_a_call_that_compiles_is_not_timed():
    from numba import njit

    kernel = njit(lambda: 1)
    first, second = (run_batch([Call("key", kernel, {}, False, 0)])["key"] for _ in range(2))
    assert first[1] is None and second[1] > 0


def test_a_dry_run_scales_the_times_of_a_few_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr("permbn.runner.forecast.OVERHEAD_SECONDS", 600)
    arguments = "experiment=toy", "sizes=[2]", "repeats=599", "jobs=1", "dry_run=true"
    printed = invoke("run", "-cd", TOY, *arguments, f"output={tmp_path}").stdout
    assert "About 4 days, 4:0" in printed and "by 5 timed" in printed


def test_steps_that_compile_do_not_count_in_the_time_left(monkeypatch, capsys):
    clock = iter([0, 100, 300, *range(320, 10_000, 20)])
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with module.progress(9) as advance:
        for _ in range(6):
            advance()
    lines = capsys.readouterr().err.splitlines()
    assert [line.partition(", ")[2] for line in lines] == [""] * 5 + ["about 0:01:00 left"]
