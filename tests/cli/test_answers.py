"""The commands query and effect, and the files of learn that serve them."""

import io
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
from permbn.studies.benchmark.sources import load_networks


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
    assert (oldest["lowest"], oldest["highest"]) == pytest.approx((0.4, 0.8), abs=0.002)
    assert all(text in run(line).stdout for text in ("0.400 to 0.800", "no hidden common cause"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--given xray", "takes NAME=VALUE"), ("--do tub=no --do tub=yes", "'tub' twice")],
)
def test_a_mistyped_condition_is_refused(flags, message):
    assert message in run(f"query asia lung {flags}", 1).stderr


def test_several_files_are_pooled(frame):
    frame[:150].to_csv("young.csv", index=False)
    frame[150:].to_csv("old.csv", index=False)
    run("learn young.csv old.csv --bin age -o out")
    assert Network.load("out/network.json").cuts == {"age": [31, 61]}


def test_a_network_that_cannot_be_fitted_costs_only_its_file(frame, monkeypatch):
    run("learn t.csv --bin age -o out")
    monkeypatch.setattr(outputs, "MAX_WORK", 0)
    frame.assign(ill=frame["ill"][1:]).to_csv("t.csv", index=False)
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
    assert not {"b", "img", "link"} & set(page.tags)
    # The page has two of its own: its figures, and its code.
    assert page.tags.count("script") == 2 and name not in "".join(page.texts["script"])
    assert all(link.startswith("#") for link in page.links)
    assert name in page.texts["text"]
    assert page.texts["td"][0] == f"{name} -- age" and "100%" in page.texts["td"]
    assert f"Labels (1): {name} (no, x=1)." in page.texts["p"]
    assert page.texts["li"] == json.loads(Path("out/graph.json").read_text())["notes"]
    assert page.texts["pre"] == [f"permbn {line}"]


def test_the_files_name_no_folder_of_the_users(tmp_path):
    Path("true.txt").write_text("age -> ill")
    run(f"learn {tmp_path}/t.csv --truth={tmp_path}/true.txt --output {tmp_path}/out")
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in Path("out").iterdir())
    assert Page("out/graph.html").texts["pre"][-1:] == [
        "permbn learn t.csv --truth=true.txt --output out"
    ]


def printed(line):
    return pd.read_csv(io.StringIO(run(line).stdout), dtype=str, keep_default_na=False)


def test_a_network_of_numbers_answers_every_command(frame):
    (network := Network.fit(frame, "age -> ill")).save("n.json")
    answer = json.loads(run("query n.json age --given ill=no --json").stdout)
    assert answer["summary"] == network.query("age", given={"ill": "no"}).to_dict()
    assert "Sampled: the standard error" in run("query n.json ill").stdout
    assert "far outside the data" in run("query n.json ill --given age=-500").stderr
    predicted = printed("predict n.json t.csv --target age")["predicted"].astype(float)
    assert predicted.to_numpy() == pytest.approx(network.predict(frame, "age").to_numpy())
    logs = printed("likelihood n.json t.csv")["log_likelihood"].astype(float)
    assert logs.to_numpy() == pytest.approx(network.log_likelihood(frame), abs=1e-6)
    assert set(printed("sample n.json 50")["age"].astype(float)) <= set(frame["age"])
    assert "--target" in run("predict n.json t.csv", 1).stderr
    assert "would be overwritten" in run("sample n.json 5 -o t.csv", 1).stderr


def test_imputing_a_file_changes_only_its_gaps(frame):
    Network.fit(frame, "age -> ill").save("n.json")
    Path("new.csv").write_text("id;age;ill;note\n007;80,5;NA;\n008;;no;NA\n009;12;maybe;a, b\n")
    filled = printed("impute n.json new.csv --best")
    assert 1 < float(filled.loc[1, "age"]) < 61
    assert filled.drop(index=1).to_numpy().tolist() == [
        ["007", "80.5", "x=1", ""],
        ["009", "12", "maybe", "a, b"],
    ]
    assert filled.loc[1, "note"] == "NA"


def test_a_network_reads_the_rows_that_it_wrote(frame):
    frame["ill"] = np.where(frame["ill"] == "no", "-ve", "+ve")
    (network := Network.fit(frame, "ill -> age")).save("n.json")
    run("sample n.json 20 -o s.csv")
    rows = pd.read_csv("s.csv")
    assert set(rows["ill"]) == {"'+ve", "'-ve"}
    expected = network.predict(rows.assign(ill=rows["ill"].str[1:]), "age").to_numpy()
    assert network.predict("s.csv", "age").to_numpy() == pytest.approx(expected)
    predicted = printed("predict n.json s.csv --target age")["predicted"].astype(float)
    assert predicted.to_numpy() == pytest.approx(expected)
    assert printed("impute n.json s.csv")["ill"].tolist() == rows["ill"].tolist()


def test_a_wrong_file_name_gets_the_remedy(frame):
    Path("out").mkdir()
    Network.fit(frame, "age -> ill").save("out/network.json")
    assert str(Path("out/network.json")) in run("query out ill", 1).stderr
    assert "end the name in .csv" in run("sample out/network.json 5 -o s.xlsx", 2).stderr
    assert not Path("s.xlsx").exists()
