import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from toy_runs import TOY, calls, finished, invoke, toy

from permbn.runner import origin
from permbn.runner.run import run

FORMAT_1 = Path(__file__).parent / "format-1"


def edit_manifest(folder, **entries):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | entries))


def test_a_sample_is_recomputed_and_matches(tmp_path, log):
    folder = finished(toy(tmp_path / "out", repeats=5))
    log.unlink()
    result = invoke("verify", folder, "--tasks", 3)
    assert result.exit_code == 0
    assert "3 of 3 recomputed tasks match (10 in the run)" in result.stdout
    assert len(calls(log)) == 3 + 1


def test_an_altered_row_and_another_version_are_named(tmp_path):
    run(toy(tmp_path, tests=["Share"]))
    raw = pd.read_parquet(tmp_path / "raw.parquet")
    raw.loc[3, "value"] *= 1 + 1e-6
    raw.drop(index=5).assign(seconds=99).to_parquet(tmp_path / "raw.parquet")
    edit_manifest(tmp_path, packages={"numpy": "0.1", "pandas": pd.__version__})
    result = invoke("verify", tmp_path)
    assert result.exit_code == 1
    assert "3 of 5 recomputed" in result.stdout
    assert "size=3 repeat=0: value is" in result.stdout
    assert "size=2 repeat=1: 1 rows are stored and 2 were recomputed" in result.stdout
    assert "numpy: 0.1 in the run" in result.stdout
    assert "pandas" not in result.stdout


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize(
    "tamper",
    [
        lambda raw: pd.concat([raw, raw[:1]]),
        lambda raw: pd.concat([raw, raw[:1].assign(size=9, task="size=9")]),
        lambda raw: raw.assign(extra=1),
        lambda raw: raw.assign(value=raw["value"].to_numpy()[::-1]),
        lambda raw: raw.assign(repeat=1 - raw["repeat"]),
    ],
    ids=["row twice", "stray row", "extra column", "swapped values", "wrong cell"],
)
def test_rows_that_the_tasks_do_not_give_fail(tamper, older, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old") if older else finished(toy(tmp_path))
    raw = tamper(pd.read_parquet(folder / "raw.parquet"))
    raw.drop(columns=["task"] * older, errors="ignore").to_parquet(folder / "raw.parquet")
    result = invoke("verify", folder, "-cd", TOY)
    assert result.exit_code == 1 and "Differs: " in result.stdout


def test_a_folder_of_format_1_still_redraws_and_verifies(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    assert invoke("report", folder, "-cd", TOY).exit_code == 0
    assert (folder / "report.md").read_text() == "# Toy\n\n10 rows\n"
    result = invoke("verify", folder, "-cd", TOY)
    assert result.exit_code == 0 and "4 of 4 recomputed tasks match" in result.stdout
    assert "no record of these plug-ins" in result.stdout


@pytest.mark.parametrize("command", ["report", "verify", "run"])
def test_a_newer_format_is_refused_by_name(command, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "new")
    edit_manifest(folder, format=4)
    arguments = ["experiment=toy", f"output={folder}"] if command == "run" else [folder]
    result = invoke(command, "-cd", TOY, *arguments)
    assert result.exit_code == 1
    assert "format version 4" in result.stderr


@pytest.mark.parametrize("name", ["raw.parquet", "config.yaml", "manifest.json"])
def test_a_damaged_file_is_named(name, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    (folder / name).write_bytes((folder / name).read_bytes()[:3])
    assert name in invoke("report", folder, "-cd", TOY).stderr


def test_damage_anywhere_in_the_rows_is_named_or_harmless(tmp_path):
    run(toy(tmp_path))
    path, means = tmp_path / "raw.parquet", (tmp_path / "tables/means.csv").read_text()
    whole, refused = path.read_bytes(), 0
    for start in range(4, len(whole), len(whole) // 40):
        path.write_bytes(whole[:start] + b"\xff" * 6 + whole[start + 6 :])
        if (result := invoke("report", tmp_path, "-cd", TOY)).exit_code:
            refused += 1
            assert "raw.parquet is missing or damaged" in result.stderr
        else:
            assert (tmp_path / "tables/means.csv").read_text() == means
    assert refused


def test_a_difference_names_another_processor(tmp_path):
    run(toy(tmp_path))
    edit_manifest(tmp_path, processor="x86_64 SSE3")
    assert "processor" not in invoke("verify", tmp_path).stdout
    raw = pd.read_parquet(tmp_path / "raw.parquet")
    raw.assign(value=raw["value"] * 1.001).to_parquet(tmp_path / "raw.parquet")
    assert "processor: x86_64 SSE3 in the run" in invoke("verify", tmp_path).stdout


@pytest.mark.parametrize("command", ["report", "verify"])
def test_rows_that_lost_a_column_are_refused(command, tmp_path):
    run(toy(tmp_path))
    raw = pd.read_parquet(tmp_path / "raw.parquet")
    raw.rename(columns={"value": "walue"}).to_parquet(tmp_path / "raw.parquet")
    assert "raw.parquet is missing or damaged" in invoke(command, tmp_path, "-cd", TOY).stderr


def test_another_experiments_rows_do_not_verify_in_an_old_folder(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    pd.DataFrame({"accuracy": range(50)}).to_parquet(folder / "raw.parquet")
    result = invoke("verify", folder, "-cd", TOY)
    assert result.exit_code == 1 and "0 of 4 recomputed" in result.stdout


def test_a_manifest_that_lost_a_key_is_named(tmp_path):
    manifest = shutil.copytree(FORMAT_1, tmp_path / "old") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"failed"', '"fdiled"'))
    result = invoke("report", manifest.parent, "-cd", TOY)
    assert "manifest.json: It is damaged at failed" in result.stderr


def test_other_blas_routines_count_as_another_processor(monkeypatch):
    here = origin.processor()
    monkeypatch.setattr(origin, "threadpool_info", lambda: [{"architecture": "Other"}, {}])
    assert origin.processor() != here
