import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn import Schema, as_graph
from permbn.cli.main import main
from permbn.effects.picture import check_picture


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    age, b, c = np.random.default_rng(0).normal(size=(3, 600))
    dose = (age + b + 2).round().clip(0, 4).astype(int)
    frame = pd.DataFrame({"age": age, "dose": dose, "kg": 2 * dose + age + c, "$_x$": b > 0})
    frame.assign(broken=["1,5", "1.5"] * 300).to_csv("t.csv", index=False)
    return frame


def run(line, status=0):
    result = CliRunner().invoke(main, ["effect", *shlex.split(line)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def test_the_answer_is_in_words_and_in_json():
    line = "t.csv 'age -> dose -> kg <- age; broken' dose kg --value 1 --value 3"
    record = json.loads(run(f"{line} --json"))
    assert record["effects"][1]["difference"] == pytest.approx(4, abs=0.4)
    assert record["answer"].startswith(
        "Setting dose to 3 in place of 1 changes the mean of kg by +"
    )
    text = run(line)
    assert all(own in text for own in (record["answer"], "Adjusted for age.", "hidden cause would"))
    assert "count as hidden" not in text and "hidden by 'age'" in run(f"{line} --drop age", 1)


def test_an_own_set_needs_no_graph():
    assert "Adjusted for age." in run("t.csv dose kg --adjust age")
    assert "Adjusted for nothing." in run("t.csv dose kg --adjust ''")
    assert "Give FILE GRAPH" in run("t.csv dose kg", 2)


def test_flags_override_the_kinds_of_the_graph(table):
    graph = as_graph("age -> dose -> kg <- age")
    vars(graph)["schema"] = Schema.infer(table, {"dose": "numbers"})
    graph.save("g.json")

    def first(flags):
        return json.loads(run(f"t.csv g.json dose kg --json {flags}"))["effects"][0]["cause"]

    assert [first(own) for own in ("", "--categorical dose", "--bins 2")] == [1, "0", "up_to_2"]


def test_the_picture_keeps_text_as_text_and_replaces_only_its_like():
    line = "t.csv '$_x$' kg --adjust age --picture"
    Path("mine.svg").write_text("mine")
    assert "would be overwritten" in run(f"{line} mine.svg", 1)
    run(f"{line} e.svg")
    check_picture(Path("e.svg"), [])
    assert "$_x$ is set to" in (text := Path("e.svg").read_text()).replace("\\", "")
    assert "Oblique" not in text  # The font of mathematics.
