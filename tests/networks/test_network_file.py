import json

import pytest
from enumeration import rebuilt

from permbn.errors import InputError
from permbn.networks.conversion import as_graph
from permbn.networks.network import Network

ASIA = rebuilt(Network.load("asia"), cuts={"smoke": (0.1,)}, chosen=(("smoke", "lung"),))
VERSION_1 = """{"format": "permbn-network", "version": 1, "chosen": [["age", "ill"]], "nodes": [
{"name": "age", "levels": ["<=40", ">40"], "cuts": [40], "parents": [], "table": [0.5, 0.5]},
{"name": "ill", "levels": ["no", "yes"], "parents": ["age"], "table": [1, 0, 0.75, 0.25]}]}"""


def test_json_keeps_everything_and_bif_says_what_it_loses(tmp_path):
    ASIA.save(tmp_path / "n.json")
    loaded = Network.load(tmp_path / "n.json")
    assert (loaded, loaded.cuts, loaded.chosen) == (ASIA, ASIA.cuts, ASIA.chosen)
    assert as_graph(tmp_path / "n.json") == as_graph("asia")
    with pytest.warns(UserWarning, match="BIF keeps neither"):
        ASIA.save(tmp_path / "n.bif")
    assert Network.load(tmp_path / "n.bif") == Network.load("asia") != ASIA


def test_version_1_is_read_as_documented(tmp_path):
    (tmp_path / "n.json").write_text(json.dumps(json.loads(VERSION_1), sort_keys=True))
    assert Network.load(tmp_path / "n.json").query("ill", given={"age": 41})["yes"] == 0.25


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "version 3, and this permbn reads up to version 2"),
        ('"version": 2', '"version": "2"', "whole number"),
        ('"version": 2', '"version": 1', "damaged"),
        ("permbn-network", "permbn-model", "another kind of file"),
        ("]]}", "", "cut short"),
        ("0.75, ", "", r"'ill' must hold \(2, 2\) numbers"),
        ("0.75", "0.5", "sum 1"),
        ("0.75", "NaN", "sum 1"),
        ("0.75", '"0.75"', "at nodes.1.parameters.table"),
        ('["age"]', '["agee"]', "Unknown parent"),
        ('"parents": []', '"parents": ["ill"]', "cycle"),
        ('"kind": "table"', '"kind": "tree"', "Unknown kind of node"),
        ("[40.0]", "[40, 50]", "1 cut points"),
        ('["age", "ill"]', '["ill", "age"]', "not an edge"),
        ('"name": "ill"', '"name": 3', "at schema.columns.1.name"),
        ('"name": "ill"', '"name": "age"', "a name of its own"),
    ],
)
def test_a_damaged_file_is_refused(old, new, message, tmp_path):
    (file := tmp_path / "n.json").write_text(VERSION_1)
    Network.load(file).save(file)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"not a usable network file.*{message}"):
        Network.load(file)


@pytest.mark.parametrize("name", ["mine.json", "mine.bif", "mine.csv"])
def test_saving_spares_a_file_of_another_kind(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError):
        ASIA.save(tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"
