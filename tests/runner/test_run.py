import json
import shutil
import time
from types import SimpleNamespace

import pandas as pd
import pytest
from study_rows import make_study
from toy_runs import TOY, assert_same_run, calls, invoke, rows, stored, toy

from permbn import InputError
from permbn.runner import execute
from permbn.runner.backends import Local
from permbn.runner.run import run
from permbn.runner.store import Store
from permbn.runner.study import Task


def names(log):
    """The tasks that ran since the last look."""
    ran = sorted(name for name, _ in calls(log))
    log.unlink(missing_ok=True)
    return ran


def test_the_folder_holds_the_config_the_manifest_and_the_rows(tmp_path):
    run(toy(tmp_path, seed=3))
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    raw = pd.read_parquet(tmp_path / "raw.parquet")
    assert (manifest["format"], manifest["seed"], manifest["tasks"]) == (3, 3, 4)
    assert manifest["inputs"] == {"source": "sum-abc"}
    assert manifest["packages"]["pandas"] == pd.__version__
    assert list(raw.columns) == ["size", "repeat", "position", "value", "seconds", "task"]
    assert raw["task"][2] == "size=3 repeat=0"
    assert raw["size"].tolist() == [2, 2, 3, 3, 3] * 2
    assert str(tmp_path) not in (tmp_path / "config.yaml").read_text()


def test_only_what_is_missing_runs_and_no_other_grid_leaks(tmp_path, log):
    run(toy(tmp_path))
    narrow = rows(tmp_path)
    assert names(log) == ["2-0", "2-1", "3-0", "3-1", "offset"]
    run(toy(tmp_path, sizes=[4, 2, 3]))
    assert names(log) == ["4-0", "4-1"]
    pd.testing.assert_frame_equal(rows(tmp_path).query("size < 4").reset_index(drop=True), narrow)
    run(toy(tmp_path))
    assert names(log) == []
    pd.testing.assert_frame_equal(rows(tmp_path), narrow)


@pytest.mark.parametrize("change", [{"seed": 1}, {"factor": 2.0}, {"source": "abcd"}])
def test_a_stale_row_is_not_reused(change, tmp_path):
    run(toy(tmp_path / "used"))
    before = rows(tmp_path / "used")
    run(toy(tmp_path / "used", **change))
    run(toy(tmp_path / "fresh", **change))
    assert_same_run(tmp_path / "used", tmp_path / "fresh")
    assert not before.equals(rows(tmp_path / "used"))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_slow_start_is_explained_if_there_are_workers(workers, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(execute, "PATIENCE_SECONDS", 0)
    backend = SimpleNamespace(workers=workers, map=Local(1, []).map)
    task = Task(lambda: time.sleep(0.1) or [], {}, {})
    execute.Executor([task], backend, Store(tmp_path)).run()
    assert capsys.readouterr().err.count("workers compile") == workers - 1


def test_the_rest_of_a_slow_batch_goes_back_in_pieces(tmp_path, log):
    sent = []

    class Recording(Local):
        def map(self, batches):
            return Local(1, []).map(sent.append(len(batch)) or batch for batch in batches)

    study = make_study(toy(tmp_path, sizes=[1, 2, 3], repeats=3))
    execute.Executor(study.plan(), Recording(2, []), Store(tmp_path)).run()
    assert sent == [1, *[3, 1, 1] * 3]
    assert len(calls(log)) == len(set(calls(log))) == 10


def test_a_task_that_raises_is_recorded_and_tried_again(tmp_path, monkeypatch, log):
    command = ("run", "-cd", TOY, "experiment=toy", "jobs=1", f"output={tmp_path}/out")
    monkeypatch.setenv("TOY_RAISE", "3-0")
    result = invoke(*command)
    line = "size=3 repeat=0: ZeroDivisionError: no luck"
    (failure,) = json.loads((tmp_path / "out/failures.json").read_text())
    assert result.exit_code == 1
    assert line in result.stderr
    assert line in (tmp_path / "out/report.md").read_text()
    assert "toy_tasks.py" in failure["traceback"]
    assert len(rows(tmp_path / "out")) == 7

    monkeypatch.delenv("TOY_RAISE")
    log.unlink()
    assert invoke(*command).exit_code == 0
    assert names(log) == ["3-0"]
    run(toy(tmp_path / "clean"))
    assert_same_run(tmp_path / "out", tmp_path / "clean")


def test_a_failed_prerequisite_fails_its_tasks_and_the_report_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "no such folder" / "log"))
    run(toy(tmp_path))
    failures = json.loads((tmp_path / "failures.json").read_text())
    assert [failure["cell"]["size"] for failure in failures] == [2, 3, 2, 3]
    assert "4 of 4 tasks failed" in (tmp_path / "report.md").read_text()


def test_a_damaged_store_is_mended(tmp_path, log):
    run(toy(tmp_path / "clean"))
    folder = shutil.copytree(tmp_path / "clean", tmp_path / "damaged")
    log.unlink()
    results = stored(folder)
    for path in (*results[1:], *(folder / name for name in ("raw.parquet", "manifest.json"))):
        path.write_bytes(path.read_bytes()[:-9])
    results[1].write_bytes(b"")
    flipped = bytearray(results[0].read_bytes())
    flipped[15] ^= 1
    results[0].write_bytes(flipped)
    run(toy(folder))
    assert len(names(log)) == 5
    assert_same_run(folder, tmp_path / "clean")


def test_a_users_own_files_are_not_overwritten(tmp_path):
    (tmp_path / "figures").mkdir()
    with pytest.raises(InputError, match="figures is not part of a run, and would be overwritten"):
        run(toy(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["figures"]


def test_a_run_does_not_take_over_a_sweeps_folder(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 1, "points": ["a"]}')
    with pytest.raises(InputError, match="holds a sweep"):
        run(toy(tmp_path))


def test_a_report_and_a_second_run_remove_only_what_permbn_wrote(tmp_path):
    folder = tmp_path / "out"
    run(toy(folder))
    (folder / "figures").mkdir()
    mine = [folder / "tables/mine.csv", folder / "figures/mine.png", tmp_path / "outside"]
    for path in (*mine, folder / "tables/stale.csv"):
        path.write_text("text")
    with (folder / ".written").open("a") as listing:
        listing.write("tables/stale.csv\n../outside\n")
    assert invoke("report", folder, "-cd", TOY).exit_code == 0
    run(toy(folder, seed=1))
    assert [path.read_text() for path in mine] == ["text"] * 3
    assert {path.name for path in (folder / "tables").iterdir()} == {"means.csv", "mine.csv"}
