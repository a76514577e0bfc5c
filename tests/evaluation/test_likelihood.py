import numpy as np
import pandas as pd
import pytest

from permbn import Dataset, Graph, InputError, Network
from permbn.evaluation.likelihood import held_out_likelihood
from permbn.evaluation.trials import draw_trial
from permbn.networks.conversion import as_graph
from permbn.networks.frequencies import count_families, estimate


@pytest.mark.parametrize("missing", [0, 0.3])
def test_it_agrees_with_dense_tables(missing):
    trial = draw_trial(Network.load("sachs"), 60, 0, missing, 200)
    dag, order = trial.truth.dag, [trial.data.names.index(name) for name in trial.truth.names]
    tables = estimate(count_families(dag, trial.data.codes[order]), 0.5)
    held_out = trial.held_out.codes[order]
    logs = [np.log(tables[node][tuple(held_out[list(dag.family(node))])]) for node in dag.nodes]
    ours = held_out_likelihood(as_graph(trial.truth), trial.data, trial.held_out, 0.5)
    assert ours == pytest.approx(np.sum(logs) / 200)


def test_a_family_may_have_more_cells_than_any_memory():
    # Two rows that differ everywhere, so the child's table has 2**100 cells.
    data = Dataset.from_frame(pd.DataFrame([[0] * 100, [1] * 100]))
    graph = Graph(nodes=data.names, directed=[(name, "0") for name in data.names[1:]])
    assert held_out_likelihood(graph, data, data, 1) == pytest.approx(np.log(0.5**99 * 2 / 3))


def test_rows_that_cannot_be_judged_are_refused():
    data, other, blank = (
        Dataset.from_frame(pd.DataFrame({"x": cells}))
        for cells in ([*"ab"], [*"ac"], [*"ab", None])
    )
    with pytest.raises(InputError, match="same columns and levels"):
        held_out_likelihood(Graph(nodes=["x"]), data, other, 1)
    with pytest.raises(InputError, match="no missing cell"):
        held_out_likelihood(Graph(nodes=["x"]), data, blank, 1)
