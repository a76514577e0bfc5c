import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from permbn import InputError
from permbn.evaluation.mixed_networks import FORMS, MixedNetwork


def is_label(column):
    return isinstance(column.dtype, pd.CategoricalDtype)


def dependence(x, y):
    """The p-value of a test that sees any shape, on numbers cut into fifths."""
    x, y = (own if is_label(own) else pd.qcut(own, 5, duplicates="drop") for own in (x, y))
    return stats.chi2_contingency(pd.crosstab(x, y)).pvalue


def pairs_of_numbers(form):
    """Parent and child, in the networks of two nodes that have no label."""
    for seed in range(30):
        network = MixedNetwork(form=form, nodes=2, seed=seed)
        frame = network.sample(2000)
        if not any(map(is_label, (frame["V1"], frame["V2"]))):
            ((parent, child),) = network.graph.directed
            yield frame[parent], frame[child]


@pytest.mark.parametrize("form", FORMS)
def test_rows_depend_along_the_graph_and_not_across_it(form):
    for seed in range(6):
        joined, apart = (MixedNetwork(form=form, nodes=2, density=d, seed=seed) for d in (1, 0))
        assert (len(joined.graph.skeleton), len(apart.graph.skeleton)) == (1, 0)
        linked, free = (
            dependence(*map(own.sample(3000).get, ("V1", "V2"))) for own in (joined, apart)
        )
        assert linked < 1e-6 and free > 1e-4


def test_the_graph_names_the_parents_that_the_rows_have():
    network = MixedNetwork(form="linear", nodes=12)
    frame, dag = network.sample(5000), network.graph.to_networkx()
    numbers = [name for name in frame if not is_label(frame[name])]
    for child in numbers:
        parents = list(dag.predecessors(child))
        design = pd.get_dummies(frame[parents].assign(one=1.0), dtype=float)
        left = frame[child] - design @ np.linalg.lstsq(design, frame[child])[0]
        for other in set(numbers) - {child, *nx.descendants(dag, child)}:
            assert abs(left.corr(frame[other])) < 4 / 5000**0.5
    assert len(numbers) > 3


@pytest.mark.parametrize(("form", "expected"), [("gaussian", False), ("linear", True)])
def test_numbers_drive_labels_except_in_a_conditional_gaussian_network(form, expected):
    network = MixedNetwork(form=form, nodes=60)
    labels = network.sample(5).apply(is_label)
    assert any(labels[b] and not labels[a] for a, b in network.graph.directed) == expected


@pytest.mark.parametrize(("form", "bent"), [("linear", False), ("curved", True)])
def test_only_the_curved_form_bends(form, bent):
    gains = []
    for x, y in pairs_of_numbers(form):
        line, curve = (np.var(y - np.polyval(np.polyfit(x, y, degree), x)) for degree in (1, 5))
        gains.append(1 - curve / line)
    assert gains and all((gain > 0.012) == bent for gain in gains)


def test_the_skewed_form_skews_or_rounds_every_number():
    numbers = MixedNetwork(form="skewed", nodes=200).sample(2000).select_dtypes(float)
    skewed, rounded = numbers.skew() > 1, numbers.nunique() < 40
    assert (skewed ^ rounded).all() and 0.25 < rounded.mean() < 0.55


@pytest.mark.parametrize("form", FORMS)
def test_samples_of_any_seed_and_size_share_one_model(form):
    network = MixedNetwork(form=form)
    first, other = (network.sample(n, n).select_dtypes(float) for n in (4000, 6000))
    pd.testing.assert_frame_equal(network.sample(50, 1), MixedNetwork(form=form).sample(50, 1))
    assert not network.sample(50, 1).equals(network.sample(50, 2))
    assert np.allclose(first.corr("spearman"), other.corr("spearman"), atol=0.1)


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="Did you mean 'curved'"):
        MixedNetwork(form="curve")
    with pytest.raises(InputError, match="n must be"):
        MixedNetwork(form="linear").sample(0)
