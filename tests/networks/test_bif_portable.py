import os
import shutil
import subprocess

import numpy as np
import pytest
from enumeration import rebuilt
from sklearn.datasets import load_iris
from toy_runs import invoke

from permbn import Graph
from permbn.classifiers.estimator import BNClassifier
from permbn.networks.files.bif_export import write_bif
from permbn.networks.network import Network

RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")
NAMES = ["Sepal.Length", "Sepal.Width", "petal-length", "type"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A BIF file of iris under awkward names, and the network of the model."""
    folder, iris = tmp_path_factory.mktemp("bif"), load_iris(as_frame=True)
    species = np.array(["<=50K", "18-25", "table"])[iris.target]
    frame = iris.data.set_axis(NAMES, axis=1).assign(species=species, constant=1.5)
    frame.to_csv(folder / "iris.csv", index=False)
    files = ["-o", f"{folder}/m.json", "--bif", f"{folder}/m.bif", "--no-picture"]
    printed = invoke("fit", f"{folder}/iris.csv", "--target", "species", *files)
    assert "'Sepal.Length' as 'Sepal_Length'" in printed.stderr
    assert "BIF holds no temperature" in printed.stderr
    return folder / "m.bif", BNClassifier.load(folder / "m.json").network_


def assert_same(tables, network):
    for table, expected in zip(tables, network.tables, strict=True):
        # pyAgrum reads single precision.
        np.testing.assert_allclose(
            table[..., : expected.shape[-1]], expected, rtol=1e-6, atol=1e-30
        )


def test_pyagrum_reads_the_same_probabilities(exported):
    path, network = exported
    theirs, ours = pytest.importorskip("pyagrum").loadBN(str(path)), Network.load(path)
    tables = []
    for node, name in enumerate(ours.names):
        assert theirs.variable(name).labels() == ours.levels[node]
        axes = theirs.cpt(name).names[::-1]
        order = [axes.index(ours.names[member]) for member in ours.dag.family(node)]
        tables.append(theirs.cpt(name).toarray().transpose(order))
    assert_same(tables, network)


@pytest.mark.skipif(not RSCRIPT, reason="RSCRIPT names no Rscript, and none is on the path")
def test_bnlearn_reads_the_same_probabilities(exported):
    path, network = exported
    program = """
        if (!require(bnlearn, quietly = TRUE)) quit(status = 77)
        options(warn = 2, digits = 17)
        for (node in read.bif("m.bif"))
            cat(aperm(node$prob, c(1, rev(seq_along(node$parents)) + 1)), "\\n")
    """
    done = subprocess.run(
        [RSCRIPT, "-"], input=program, cwd=path.parent, capture_output=True, text=True
    )
    if done.returncode == 77:
        pytest.skip("bnlearn is not installed")
    assert done.returncode == 0, done.stderr
    lines = zip(done.stdout.splitlines(), Network.load(path).tables, strict=True)
    assert_same([np.array(line.split(), float).reshape(own.shape) for line, own in lines], network)


def test_only_what_must_change_does_and_no_two_names_become_one(tmp_path):
    levels = (("never",), ("1.5", "_1.5", "-1", "5more", "up_to_-2.5", ">5", "é", "1e5"))
    tables = (np.ones(1), np.arange(8.0)[None] / 28)
    write_bif(
        Network(("a.b", "A_b"), levels, ((), (0,)), tables), tmp_path / "n.bif", portable=True
    )
    found = Network.load(tmp_path / "n.bif")
    assert found.names == ("a_b_", "A_b")
    assert found.levels == (
        ("never", "never_"),
        ("_1.5_", "_1.5", "-1", "5more", "up_to_-2.5", "gt_5", "é", "_1e5"),
    )
    assert found.tables[0].tolist() == [1, 0]
    assert (found.tables[1] == tables[1]).all()


@pytest.mark.filterwarnings("ignore:Numbers were cut", "ignore:BIF keeps neither")
@pytest.mark.parametrize("title", ["2020", "réseau"])
def test_a_saved_network_is_respelt_on_request_and_otherwise_warns(title, tmp_path):
    pyagrum, path = pytest.importorskip("pyagrum"), tmp_path / "n.bif"
    frame = load_iris(as_frame=True).data.set_axis(NAMES, axis=1)
    fitted = Network.fit(frame, Graph(nodes=NAMES, directed=[NAMES[:2]]), bins=3)
    network = rebuilt(fitted, name=title)
    with pytest.warns(UserWarning, match="pyAgrum or bnlearn cannot read"):
        network.save(path)
    assert Network.load(path).levels == network.levels
    network.save(path, rename=True)
    theirs = pyagrum.loadBN(str(path))
    assert_same([theirs.cpt(name).toarray() for name in Network.load(path).names], network)
