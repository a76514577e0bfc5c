"""The manual's five-node example."""

import doctest

import numpy as np
import pytest
from scipy import io, sparse

from permbn import matlab
from permbn.classifiers.estimator import BNClassifier
from permbn.errors import InputError

A = np.array([[0, 1, 1, 1, 1], [0, 0, 1, 1, 1], *[[0] * 5] * 3])
NS = np.array([[5], [3], [4], [2], [6]])
SAMPLES = np.random.default_rng(0).integers(NS, size=(5, 300)) + 1
UNIFORM = matlab.normalize(A, NS, np.ones(200))


@pytest.mark.parametrize(("order", "index"), [("sub2ind", 5), ("formula", 13)])
def test_where_node_3_is_1_given_2_and_1(order, index):
    theta = matlab.learn_ml_parameters(A, NS, [[2], [1], [1], [1], [1]], order=order)
    expected = np.full(60, 0.25)
    expected[index - 1 : index + 3] = [1, 0, 0, 0]
    np.testing.assert_array_equal(theta[5 + 15 :][:60], expected)


@pytest.mark.parametrize("order", ["sub2ind", "formula"])
@pytest.mark.parametrize("objective", ["ml", "cll", "mm"])
def test_the_manuals_script_gives_the_estimators_network(objective, order):
    theta = matlab.learn_ml_parameters(A, NS, SAMPLES, order=order)
    theta[theta == 0] = 1e-5
    theta = matlab.normalize(A, NS, theta)
    if objective == "cll":
        theta = matlab.learn_cll_parameters(A, NS, theta, SAMPLES, 3, order=order)
    if objective == "mm":
        theta = matlab.learn_mm_parameters(A, NS, theta, SAMPLES, 3, 0.1, 0.5, order=order)
    X, y = SAMPLES[1:].T, SAMPLES[0]
    settings = {"training": "manual", "iterations": 3, "kappa": 0.1, "lam": 0.5}
    model = BNClassifier(structure=A, objective=objective, **settings).fit(X, y)
    flat = [
        np.moveaxis(table, -1, 0).ravel("F") if order == "sub2ind" else table.ravel()
        for table in model.network_.tables
    ]
    np.testing.assert_allclose(theta, np.concatenate(flat), rtol=1e-6)
    rate, confusion = matlab.classify_data(A, NS, theta, SAMPLES, order=order)
    assert rate == pytest.approx(100 * model.score(X, y))
    np.testing.assert_array_equal(confusion.sum(axis=1), np.bincount(y)[1:])
    np.testing.assert_array_equal(confusion.sum(axis=0), np.bincount(model.predict(X))[1:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": A + np.eye(5, k=-4)}, "cycle: .*'node 5'"),
        ({"A": A[:4]}, "must be 5 x 5"),
        (
            {"samples": [[1], [1], [5], [1], [1]]},
            "node 3 has the value 5, but ns allows only 1 to 4",
        ),
        ({"ns": [5, 3, 0, 2, 6]}, "node 3 0 values"),
        ({"ns": [1000, 1000, 4, 2, 30]}, "largest is that of 'node 5'"),
        ({"samples": SAMPLES - 1}, "node 1 has the value 0"),
        ({"samples": SAMPLES * np.nan}, "node 1 has the value nan"),
        ({"samples": SAMPLES.T}, "a column for each sample"),
        ({"theta_initial": UNIFORM[:30]}, "30 entries, and A and ns need 200"),
        ({"theta_initial": np.ones(201)}, "201 entries, and A and ns need 200"),
        ({"theta_initial": -UNIFORM}, "negative.*node 1"),
        ({"theta_initial": UNIFORM * (np.arange(200) != 7)}, "zero for node 2"),
        ({"order": "C"}, "Unknown order"),
    ],
)
def test_an_error_names_the_node(change, message):
    arguments = {"A": A, "ns": NS, "theta_initial": UNIFORM, "samples": SAMPLES, "iterations": 1}
    with pytest.raises(InputError, match=message):
        matlab.learn_cll_parameters(**arguments | change)


def test_mat_files(tmp_path):
    path = tmp_path / "données (1).mat"
    io.savemat(path, {"Samples": SAMPLES.astype(float), "A": sparse.csc_array(A)})
    np.testing.assert_array_equal(matlab.read_samples(path), SAMPLES)
    np.testing.assert_array_equal(matlab.read_adjacency(path), A)
    io.savemat(path, {"Samples": SAMPLES / 2})
    with pytest.raises(InputError, match="whole numbers"):
        matlab.read_samples(path)
    with pytest.raises(InputError, match=r"no variable 'A'\. It has: Samples"):
        matlab.read_adjacency(path)
    for damaged in (b"", b"1,2,3\n" * 50, path.read_bytes()[:200]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="Cannot read"):
            matlab.read_samples(path)


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(matlab)
    assert attempted > 20 and not failed
