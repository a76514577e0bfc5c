import numpy as np
import pytest

from permbn.data.schema import Column, Kind
from permbn.nodes.table import TableNode, count, normalise

FAMILY = [Column("a", Kind.LABELS, ("u", "v")), Column("b", Kind.LABELS, ("x", "y", "z"))]
TABLE = np.array([[0.2, 0.0, 0.8], [0.5, 0.3, 0.2]])


def test_fitting_its_own_sample_gives_the_table_back():
    node, parent = TableNode.of(FAMILY, TABLE), np.arange(20_000, dtype=np.int16) % 2
    own = node.sample([parent], len(parent), np.random.default_rng(0))
    # Four standard errors of a share in 10,000 rows.
    assert normalise(count([parent, own], TABLE.shape)) == pytest.approx(TABLE, abs=0.02)
    assert np.isfinite(node.log_density([parent, own])).all()


def test_a_root_is_sampled_without_parents():
    own = TableNode.of(FAMILY[1:], TABLE[0]).sample([], 200, np.random.default_rng(0))
    assert (len(own), set(own)) == (200, {0, 2})


def test_the_density_is_the_tables_entry_and_survives_storing():
    node = TableNode.restore(FAMILY, TableNode.of(FAMILY, TABLE).parameters())
    logs = node.log_density([np.array([0, 0, 1]), np.array([2, 1, 0])])
    assert np.exp(logs) == pytest.approx([0.8, 0, 0.5])
