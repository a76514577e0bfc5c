import numpy as np
import pytest
from classifier_cases import SHAPES, draw, make_dag, random_tables
from scipy.special import logsumexp

from permbn.classifiers.training.objectives import (
    PART_ROWS,
    ConditionalLikelihood,
    Layout,
    Margin,
    ObjectiveFunction,
)
from permbn.classifiers.training.trainers import threads

MARGINS = [ConditionalLikelihood(), Margin(0.2, 0.7), Margin(0.0, 0.7)]


def plain_objective(dag, tables, codes, margin):
    """The value and the accuracy from the definitions, a row and a class at a time."""
    total = right = 0
    for row in codes.T:
        scores = np.zeros(dag.sizes[0])
        for c in range(dag.sizes[0]):
            for node in dag.nodes:
                cell = tuple(row[member] if member else c for member in dag.family(node))
                if -1 not in cell:
                    scores[c] += np.log(tables[node][cell])
        right += scores[row[0]] > np.delete(scores, row[0]).max() + 1e-12
        if not isinstance(margin, Margin):
            total += scores[row[0]] - logsumexp(scores)
            continue
        y = margin.lam * (scores[row[0]] - logsumexp(10 * np.delete(scores, row[0])) / 10)
        if y <= 1 - 2 * margin.kappa:
            total += y + margin.kappa
        else:
            total += 1 - (y - 1) ** 2 / (4 * margin.kappa) if y < 1 else 1
    return total, right / codes.shape[1]


def make_case(shape, classes, rows=60):
    rng, dag = np.random.default_rng(1), make_dag(shape, classes)
    tables = random_tables(dag, rng)
    return Layout(dag), tables, draw(dag, tables, rows, rng, missing=0.15), rng


# Thirteen classes need a second vector of lanes.
@pytest.mark.parametrize("classes", [2, 13])
@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize("shape", SHAPES)
def test_value_is_the_definition_and_gradient_its_finite_difference(shape, margin, classes):
    layout, tables, codes, rng = make_case(shape, classes)
    objective = ObjectiveFunction(layout, codes, margin)
    beta = layout.pack(tables) + rng.normal(size=layout.shape)
    result = objective(beta)
    expected = plain_objective(layout.dag, layout.unpack(beta, tables), codes, margin)
    assert (result.value, result.accuracy) == pytest.approx(expected)
    for _ in range(5):
        step = 1e-6 * rng.normal(size=layout.shape)
        difference = (objective(beta + step).value - objective(beta - step).value) / 2
        assert difference == pytest.approx((result.gradient * step).sum(), rel=1e-5, abs=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
def test_tables_survive_packing(shape):
    layout, tables, _, _ = make_case(shape, 3)
    for table, restored in zip(tables, layout.unpack(layout.pack(tables), tables), strict=True):
        np.testing.assert_allclose(restored, table)


def test_threads_change_no_bit():
    layout, tables, codes, _ = make_case("tree", 3, rows=3 * PART_ROWS)
    alone = ObjectiveFunction(layout, codes, MARGINS[1])(layout.pack(tables))
    with threads(2) as mapper:
        shared = ObjectiveFunction(layout, codes, MARGINS[1], mapper)(layout.pack(tables))
    assert shared.value == alone.value
    np.testing.assert_array_equal(shared.gradient, alone.gradient)
