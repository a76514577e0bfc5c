"""The files that a release wrote are still read, and mean the same."""

import json
import re
import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from release.pinned import FITS, LEARN, differences, invoke, read

EXPERIMENTS = ["independence", "structure", "meta", "classification"]


def columns(source):
    return pd.read_csv(source).to_dict("list")


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_a_run_reports_the_same_tables(enter, experiment):
    stored = enter(f"runs/{experiment}")
    shutil.rmtree("tables")
    invoke("report .")
    old, new = (
        {path.name: columns(path) for path in folder.glob("tables/*.csv")}
        for folder in (stored, Path())
    )
    assert old
    assert differences(old, new) == []


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_task_of_a_run_verifies(enter, experiment):
    tasks = read(enter(f"runs/{experiment}") / "manifest.json")["tasks"]
    printed = invoke("verify . --tasks 1000")
    assert re.search(rf"\b{tasks} of {tasks}\b", printed)
    assert "checksum" not in printed


@pytest.mark.parametrize("model", FITS)
def test_a_saved_model_predicts_the_same(enter, model):
    old = columns(enter("models") / f"{model}.csv")
    # The old predictions are there, and may be replaced.
    invoke(f"predict {model}.json new.csv --output {model}.csv")
    new = columns(StringIO(invoke(f"predict {model}.json new.csv")))
    # The file has six digits.
    assert differences(old, new, tolerance=2e-5) == []


@pytest.mark.parametrize("model", FITS)
def test_fit_replaces_an_old_model_with_one_that_predicts_the_same(enter, model):
    old = columns(enter("models") / f"{model}.csv")
    if model == "mm":
        old = {"predicted": old["predicted"]}
    invoke(FITS[model])
    new = columns(StringIO(invoke(f"predict {model}.json new.csv")))
    assert differences(old, new, tolerance=1e-4) == []


def test_learn_replaces_an_old_graph_json_with_one_that_has_its_values(enter):
    old = read(enter("learn") / "learned/graph.json")
    record = Path("learned/graph.json")
    # Emptied, so that a file left as it was cannot pass.
    record.write_text(json.dumps(old | {"nodes": []}), encoding="utf-8")
    invoke(LEARN)
    new = read(record)
    assert len(new["notes"]) >= len(old.pop("notes"))
    assert differences(old, new) == []
