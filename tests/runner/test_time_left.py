from types import SimpleNamespace

import pytest
from numba import njit
from toy_runs import TOY, invoke

from permbn.runner import dry_run
from permbn.writing import progress as module


@pytest.mark.parametrize(("compiles", "seconds"), [(True, 1), (False, 3)])
def test_a_batch_shares_the_cost_of_a_first_call_unless_it_compiled(compiles, seconds, monkeypatch):
    clock = iter([0, 9, 9, 10])
    monkeypatch.setattr(dry_run, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    assert dry_run._timed(njit(lambda: 1) if compiles else dict, 4) == [{"seconds": seconds}]


def test_a_dry_run_scales_the_times_of_a_few_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr(dry_run, "OVERHEAD_SECONDS", 600)
    arguments = "experiment=toy", "sizes=[2]", "repeats=599", "jobs=1", "dry_run=true"
    printed = invoke("run", "-cd", TOY, *arguments, f"output={tmp_path}").stdout
    assert "About 4 days, 4:0" in printed and "by 1 timed" in printed


def test_steps_that_compile_do_not_count_in_the_time_left(monkeypatch, capsys):
    clock = iter([0, 100, 300, *range(320, 10_000, 20)])
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with module.progress(9) as advance:
        for _ in range(6):
            advance()
    lines = capsys.readouterr().err.splitlines()
    assert [line.partition(", ")[2] for line in lines] == [""] * 5 + ["about 0:01:00 left"]
