"""The commands query and effect, and the files of learn that serve them."""

import json
import shlex
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn.cli.main import main
from permbn.evaluation import outputs
from permbn.networks.network import Network
from permbn.studies.known_networks import load_networks


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    """Four in five are ill above the age of 60, and one in five below."""
    monkeypatch.chdir(tmp_path)
    age = np.repeat(np.arange(1, 91) + 0.5, 5)
    ill = (np.arange(450) % 5 > 0) == (age > 61)
    frame = pd.DataFrame({"age": age, "ill": np.where(ill, "x=1", "no")})
    frame.to_csv("t.csv", index=False)
    return frame


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_network_of_learn_answers_queries_and_serves_in_experiments():
    assert "network.json: Chose a direction" in run("learn t.csv --bin age -o out").stderr
    answer = json.loads(run("query out/network.json ill --given age=75 --json").stdout)
    assert answer["given"] == {"age": "over_61"}
    assert answer["probabilities"]["x=1"] == pytest.approx(0.8, abs=0.005)
    assert "P(age | ill = x=1)" in run("query out/network.json age --given ill=x=1").stdout
    assert list(load_networks(["out/network.json"], {})) == ["network.json"]

    # Either age causes illness, or illness keeps its overall share of 0.4.
    line = "effect t.csv out/network.json age ill"
    oldest = json.loads(run(f"{line} --json").stdout)["effects"][-1]
    assert (oldest["lowest"], oldest["highest"]) == pytest.approx((0.4, 0.8))
    assert all(text in run(line).stdout for text in ("0.400     0.800", "no hidden common cause"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--given xray", "takes NAME=VALUE"), ("--do tub=no --do tub=yes", "'tub' twice")],
)
def test_a_mistyped_condition_is_refused(flags, message):
    assert message in run(f"query asia lung {flags}", 1).stderr


def test_several_files_are_pooled_and_their_numbers_cut_together(frame):
    frame[:150].to_csv("young.csv", index=False)
    frame[150:].to_csv("old.csv", index=False)
    run("learn young.csv old.csv -o out")
    assert Network.load("out/network.json").cuts == {"age": [31, 61]}
    run("learn young.csv old.csv --bin age -o out")
    assert Network.load("out/network.json").cuts == {"age": [31, 61]}


def test_a_network_that_cannot_be_fitted_costs_only_its_file(monkeypatch):
    run("learn t.csv --bin age -o out")
    monkeypatch.setattr(outputs, "MAX_ENTRIES", 3)
    assert "Did not write network.json" in run("learn t.csv --bin age -o out").stderr
    assert Path("out/graph.html").exists() and not Path("out/network.json").exists()


@pytest.mark.parametrize("name", ["network.json", "graph.html"])
def test_a_users_file_beside_a_result_of_the_release_is_spared(name):
    Path("graph.json").write_text('{"format": 1, "settings": {}, "edges": []}')
    Path(name).write_text("mine")
    assert "would be overwritten" in run("learn t.csv --bin age -o .", 1).stderr


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = [], {}, []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for key, value in attributes if key.endswith(("src", "href"))]

    def handle_data(self, data):
        if self.tags and data.strip():
            self.texts.setdefault(self.tags[-1], []).append(data)


def test_the_page_stands_alone_and_keeps_names_as_text(frame):
    name = "</svg><script>&lt;"
    frame.rename(columns={"ill": name}).to_csv("<b>.csv", index=False)
    line = "learn '<b>.csv' --bin age --bootstrap 2 --output out"
    run(line)
    page = Page("out/graph.html")
    assert not {"script", "b", "img", "link"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert name in page.texts["text"]
    assert page.texts["td"][0] == f"{name} -- age" and "100%" in page.texts["td"]
    assert f"Labels (1): {name} (no, x=1)." in page.texts["p"]
    assert page.texts["li"] == json.loads(Path("out/graph.json").read_text())["notes"]
    assert page.texts["pre"] == [f"--tier '{name}' --tier age", f"permbn {line}"]


def test_the_files_name_no_folder_of_the_users(tmp_path):
    Path("true.txt").write_text("age -> ill")
    run(f"learn {tmp_path}/t.csv --truth={tmp_path}/true.txt --output {tmp_path}/out")
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in Path("out").iterdir())
    assert Page("out/graph.html").texts["pre"][-1:] == [
        "permbn learn t.csv --truth=true.txt --output out"
    ]
