import numpy as np
import pytest
from bif_peer import BIFReader

from permbn.errors import InputError
from permbn.networks.files.bif_export import write_bif
from permbn.networks.network import Network

PLAIN = ["table", "default", "variable", "probability", "property", "None", "01", "-1.5e-3", "é"]
PLAIN += ["<=50K", "a/b", "1.5_to_2", "discrete"]
UNSAFE = ["(0, 1]", "my var", 'a"b', "a;b", "{a}", "a|b", "a//b", "/*a", "a\nb", ""]


def network(name="x", level="a", other="y"):
    """The name is the root's and a parent's; the level is a parent's, and a node's only one."""
    rng = np.random.default_rng(0)
    tables = (rng.dirichlet([0.1] * 2), rng.dirichlet([1] * 3, 2), rng.dirichlet([1] * 2, (2, 3)))
    return Network(
        (name, other, "z", "constant"),
        ((level, "b"), ("r", "q", level), ("u", "v"), (level,)),
        ((), (0,), (0, 1), (0,)),
        (*tables, np.ones((2, 1))),
    )


def assert_reads_back(path, written):
    ours, theirs = Network.load(path), BIFReader(path)
    assert ours.names == tuple(theirs.variable_names) == written.names
    for node, name in enumerate(written.names):
        parents = tuple(written.names[parent] for parent in written.parents[node])
        table = written.tables[node].reshape(-1, len(written.levels[node])).T
        assert ours.levels[node] == tuple(theirs.variable_states[name]) == written.levels[node]
        assert ours.parents[node] == written.parents[node]
        assert tuple(theirs.variable_parents[name]) == parents
        np.testing.assert_allclose(ours.tables[node], written.tables[node], rtol=1e-14)
        np.testing.assert_array_equal(theirs.variable_cpds[name], table)


def test_what_is_written_reads_back_the_same_here_and_in_pgmpy(tmp_path):
    parts = [network(text, text, f"{text}_") for text in PLAIN]
    written = Network(
        tuple(name for text in PLAIN for name in (text, f"{text}_", f"z_{text}", f"c_{text}")),
        tuple(levels for part in parts for levels in part.levels),
        tuple(
            tuple(4 * at + p for p in own) for at, part in enumerate(parts) for own in part.parents
        ),
        tuple(table for part in parts for table in part.tables),
    )
    write_bif(written, tmp_path / "n.bif")
    assert_reads_back(tmp_path / "n.bif", written)


@pytest.mark.parametrize("text", UNSAFE)
def test_other_names_and_levels_are_refused(tmp_path, text):
    for refused in (network(name=text), network(level=text)):
        with pytest.raises(InputError, match="BIF cannot hold"):
            write_bif(refused, tmp_path / "n.bif")
    assert not list(tmp_path.iterdir())


def test_renaming_is_on_request(tmp_path):
    write_bif(network("default.payment", "(0, 1]"), tmp_path / "n.bif", rename=True)
    assert_reads_back(tmp_path / "n.bif", network("default_.payment", "_0_1_"))


@pytest.mark.parametrize("names", [("a b", "a_b"), ("age", "Age")])
def test_two_names_never_become_one(tmp_path, names):
    with pytest.raises(InputError, match="cannot tell"):
        write_bif(network(names[0], other=names[1]), tmp_path / "n.bif", rename=True)
