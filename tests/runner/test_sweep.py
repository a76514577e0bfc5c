import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from study_rows import skip_figures
from toy_runs import TOY, assert_same_run, calls, finished, invoke, toy

from permbn.runner.run import check, run
from permbn.runner.sweep import expand

RECIPES = Path(__file__).parents[2] / "experiments" / "sweeps"


def sweep(folder, *arguments):
    return invoke(
        "run", "-m", "-cd", TOY, "experiment=toy", "jobs=1", f"output={folder}", *arguments
    )


def table(folder):
    return pd.read_csv(folder / "tables" / "comparison.csv")


def test_a_sweep_has_a_subfolder_per_point_and_one_table(tmp_path, log, drawn):
    folder = tmp_path / "sweep"
    assert sweep(folder, "factor=1,2").exit_code == 0
    assert [name for name, _ in calls(log)].count("offset") == 1
    run(toy(tmp_path / "alone", factor=2.0))
    alone = pd.read_csv(tmp_path / "alone/tables/means.csv")
    assert list(table(folder).columns[:5]) == ["run", "factor", "size", "value", "se"]
    assert table(folder).query("factor == 2")["value"].tolist() == alone["value"].tolist()

    sweep(folder, "factor=2,3")
    drawn.clear()
    assert invoke("report", "-cd", TOY, folder).exit_code == 0
    assert table(folder)["run"].unique().tolist() == ["factor=2", "factor=3"]
    assert set(drawn) == {"comparison", "differences"}


def test_values_that_are_no_folder_names_get_distinct_subfolders():
    arguments = ["experiment=toy", "source='../a/b','../a_b'", "sizes=[1,2],[3]", "output=out"]
    folders = {point.output for point in expand(arguments, TOY, multirun=True).points}
    assert len(folders) == 4
    assert {folder.parent for folder in folders} == {Path("out")}


def test_several_runs_are_compared_by_the_keys_that_differ(tmp_path, drawn):
    runs = [
        finished(toy(tmp_path / "a", source="=$x$")),
        finished(toy(tmp_path / "b", source="_y", seed=1)),
    ]
    result = invoke("report", "-cd", TOY, *runs, "--output", tmp_path / "both")
    assert "Value, minus a" in result.stdout and "Unpaired" in result.stdout
    assert table(tmp_path / "both")["source"].unique().tolist() == ["'=$x$", "_y"]
    assert "holds a run" in invoke("report", "-cd", TOY, *runs, "--output", runs[0]).stderr


def test_runs_with_the_same_settings_are_told_apart_by_folder(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    runs = [finished(toy(tmp_path / name)) for name in "ab"]
    assert (
        "Value, minus a"
        in invoke("report", "-cd", TOY, *runs, "--output", tmp_path / "both").stdout
    )


def test_submitit_runs_the_points_in_processes_of_its_own(tmp_path, log, monkeypatch):
    skip_figures(monkeypatch)
    pytest.importorskip("submitit")
    folder = tmp_path / "a sweep"
    result = sweep(folder, "hydra/launcher=submitit_local", "seed=1,2")
    assert result.exit_code == 0, result.stderr
    assert len({pid for _, pid in calls(log)} - {os.getpid()}) == 2
    run(toy(tmp_path / "alone", seed=2))
    shutil.rmtree(tmp_path / "alone/store")
    assert_same_run(folder / "seed=2", tmp_path / "alone")
    assert table(folder)["seed"].unique().tolist() == [1, 2]


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("experiment/*")), ids=lambda path: path.stem)
def test_a_recipe_is_a_sweep_with_a_plan(recipe, tmp_path):
    points = expand([f"experiment={recipe.stem}", f"output={tmp_path}"], RECIPES, False).points
    assert len(points) > 1
    assert points[0].settings != points[1].settings
    assert check(points[-1]).named


@pytest.mark.parametrize("values", ["range(0,2,0)", "range(0,0.5,0.0)"])
def test_a_range_with_no_step_is_refused(values, tmp_path):
    assert f"Cannot sweep seed={values}" in sweep(tmp_path, f"seed={values}").stderr
