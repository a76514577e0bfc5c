"""`permbn.run` and `load_run`: editing plug-ins, extending runs, and other people's folders."""

import json
import os
import shutil
import sys
from pathlib import Path

import hydra
import pandas as pd
import pytest
import yaml
from composing import compose_afresh
from hydra.core.config_store import ConfigStore
from study_rows import skip_figures
from toy_runs import TOY, calls, invoke

import permbn
from permbn.runner.backends import Local
from permbn.runner.execute import Executor
from permbn.runner.run import check
from permbn.runner.store import Store
from permbn.runner.sweep import expand
from permbn.running import FailedTasksWarning

RELEASED = Path(__file__).parents[1] / "release/d3cb238/runs"


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A copy of the toy's folder, in the working folder."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(TOY, tmp_path / "mes données (1)")


def toy(*arguments, config_dir=TOY, **options):
    return permbn.run("experiment=toy", "jobs=1", *arguments, config_dir=config_dir, **options)


def edit(path, old, new):
    """Keeps the time of the file, by which Python would tell that its bytecode is stale."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edited_plugin_is_named_and_its_rows_are_not_reused(mine, capsys):
    first = toy("tests=[Share]", "output=out", config_dir=mine)
    assert first.rows["value"].iloc[-1] == 7 / 14
    assert Path("out/plugin-copies/toy_constants.py").read_text() == "NUMERATOR = 7\n"
    assert "plug-ins and inputs are the same" in invoke("verify", "out").stdout

    edit(mine / "toy_constants.py", "7", "2")
    edit(mine / "toy_tasks.py", "Cheap tasks", "Tasks")
    edit(mine / "toy_study.py", "# Toy", "# Play")
    result = invoke("verify", "out")
    assert result.exit_code == 1 and "4 of 5 recomputed" in result.stdout
    assert "toy_constants.py has changed" in result.stdout
    assert "toy_constants.py has changed" in invoke("report", "out", "-cd", mine).stdout
    assert "toy_constants.py has changed" in Path("out/report.md").read_text()

    second = permbn.run("out", "jobs=1")
    assert "4 stored, 1 to run" in capsys.readouterr().err
    assert second.rows["value"].iloc[-1] == 2 / 14
    pd.testing.assert_frame_equal(permbn.load_run("out/earlier/1").rows, first.rows)
    assert Path("out/earlier/1/plugin-copies/toy_constants.py").read_text() == "NUMERATOR = 7\n"


def test_workers_run_the_source_that_the_key_was_made_of(mine):
    config = expand(["experiment=toy", "tests=[Share]"], mine)
    plan, store = check(config), Store(mine / "store")
    edit(mine / "toy_constants.py", "7", "2")
    task = plan.named["size=0 test=Share"]
    (executor := Executor([task], Local(2, plan.plugins), store)).run()
    assert executor.rows(task)[0]["value"] == 7 / 14


def test_a_run_extends_from_another_folder_with_its_plugins(mine, monkeypatch, log):
    first = toy("tests=[Share]", "test.Share.power=2", config_dir=mine)
    (mine / "test/Share.yaml").write_text("_target_: toy_plugin.Share\nabsent: 1")
    monkeypatch.chdir(mine / "test")
    log.unlink()
    wider = permbn.run(first.folder, "repeats=3", "jobs=1")
    assert sorted(name for name, _ in calls(log)) == ["2-2", "3-2"]
    pd.testing.assert_frame_equal(
        wider.rows.query("repeat != 2").reset_index(drop=True), first.rows
    )
    assert wider.tables["means"]["size"].tolist() == [0, 2, 3]
    assert not (first.folder / "earlier").exists() and Path.cwd() == mine / "test"

    shutil.rmtree(mine / "test")
    monkeypatch.chdir(mine.parent)
    shutil.rmtree(mine)
    assert "plugin-copies" in invoke("run", first.folder).stderr
    assert invoke("verify", first.folder, "-cd", first.folder / "plugin-copies").exit_code == 0
    assert "needs a new run" in invoke("run", first.folder, "scale=paper").stderr


def test_a_project_can_move_as_its_manifest_has_no_path_of_the_machine(mine, monkeypatch):
    monkeypatch.chdir(shutil.copytree(mine, mine.parent / "project/conf").parent)
    toy("tests=[Share]", "output=runs/out", config_dir="conf")
    assert str(mine.parent) not in Path("runs/out/manifest.json").read_text()
    monkeypatch.chdir(mine.parent)
    Path("project").rename("moved")
    assert "plug-ins and inputs are the same" in invoke("verify", "moved/runs/out").stdout


def test_a_released_folder_extends_and_its_rows_are_kept(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    folder = shutil.copytree(RELEASED / "sweep/alpha=0.2", tmp_path / "alpha=0.2")
    before = permbn.load_run(folder)
    repeats = before.rows["repeat"].nunique() + 1
    after = permbn.run(folder, f"repeats={repeats}", "jobs=1")
    assert after.rows["repeat"].nunique() == repeats
    assert after.rows["errors"][: len(before.rows)].tolist() == before.rows["errors"].tolist()
    pd.testing.assert_frame_equal(permbn.load_run(folder / "earlier/1").rows, before.rows)


def test_a_sweep_has_one_table_of_rows_and_extends(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    sweep = toy("factor=1,2", f"output={tmp_path}", multirun=True)
    assert sweep.rows["factor"].tolist() == [1] * 10 + [2] * 10
    wider = permbn.run(tmp_path, "repeats=3", "jobs=1")
    assert wider.rows["factor"].tolist() == [1] * 15 + [2] * 15
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "raw.parquet"), wider.rows)
    with pytest.raises(permbn.InputError, match="needs a new run"):
        permbn.run(tmp_path, "factor=3")


def test_a_failed_task_warns(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_RAISE", "3-0")
    with pytest.warns(FailedTasksWarning, match="no luck"):
        assert len(toy(f"output={tmp_path}").rows) == 7


def test_a_users_own_hydra_is_left_as_it_was(mine):
    ConfigStore.instance().store("config", {"theirs": 1})
    try:
        with hydra.initialize(version_base=None):
            assert len(toy(config_dir=mine).rows) == 10
            assert compose_afresh("config") == {"theirs": 1}
    finally:
        del ConfigStore.instance().repo["config.yaml"]


@pytest.mark.parametrize("place", ["study", "_target_", "interpolation"])
def test_reading_a_strangers_folder_runs_none_of_its_code(place, tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    folder = shutil.copytree(RELEASED / "benchmark", tmp_path / "theirs")
    (folder / "stranger.py").write_text("class Theirs: pass")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PRIVATE", "leaked")
    config = yaml.safe_load((folder / "config.yaml").read_text())
    if place == "study":
        config["study"] = "stranger.Theirs"
    elif place == "_target_":
        config["learner"]["pc"]["_target_"] = "stranger.Theirs"
        config["network"]["random"]["_target_"] = "stranger.Theirs"
    else:
        config["network"]["survey"]["title"] = r"${oc.env:PRIVATE} \\${oc.env:PRIVATE}"
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"config_dir": str(folder)}))

    assert len(permbn.load_run(folder).rows) == 24
    result = invoke("report", folder)
    assert ("add --config-dir" in result.stderr) == (place == "study") == bool(result.exit_code)
    assert "stranger" not in sys.modules
    assert not any("leaked" in path.read_text() for path in folder.glob("*.md"))
