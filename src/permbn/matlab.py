"""The functions of the MATLAB code for maximum margin Bayesian networks (MMBN).

They keep the conventions of its manual. `permbn.BNClassifier` has the same methods for frames.

- ``A`` is the adjacency matrix: entry (i, j) is 1 where node i is a parent of node j. The first
  node is the class.
- ``ns`` has each node's number of values.
- ``samples`` has a row for each node and a column for each sample, with values from 1.
- ``theta`` is one vector of all the nodes' tables. In a table the node's own value varies fastest.
- ``order`` says what varies next: the first parent with ``"sub2ind"``, the default, as in the
  manual's ``sub2ind`` line; the last parent with ``"formula"``, as in its formula (2).

References:
    Pernkopf, Wohlmayr and Tschiatschek (2011), Maximum margin Bayesian networks: a conjugate
    gradient based approach.
"""

import math
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import io, sparse

from permbn.classifiers.network import CLASS, MAX_ENTRIES, log_joint, parents_from_matrix
from permbn.classifiers.training.objectives import (
    ConditionalLikelihood,
    Layout,
    Margin,
    Objective,
    ObjectiveFunction,
)
from permbn.classifiers.training.trainers import climb, threads
from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError, require_integer, require_known, require_number
from permbn.networks.dag import Dag, Integers, Tables
from permbn.networks.frequencies import count_families
from permbn.nodes.table import normalise
from permbn.numerics.arrays import Codes, Floats

Order = Literal["sub2ind", "formula"]


def learn_ml_parameters(
    A: ArrayLike, ns: ArrayLike, samples: ArrayLike, *, order: Order = "sub2ind"
) -> Floats:
    """Learn the tables by maximum likelihood, as ``learnMLParameters`` does.

    Args:
        A: the adjacency matrix, class first.
        ns: each node's number of values.
        samples: a row for each node and a column for each sample, with values from 1.
        order: how a table with several parents is laid out, ``"sub2ind"`` or ``"formula"``.

    Returns:
        ``theta``, of relative frequencies with zeros included. Values of the parents that no
        sample has get a uniform distribution.

    Example:
        The class's table, then the feature's given class 1 and given class 2:

        >>> from permbn import matlab
        >>> A, ns, samples = [[0, 1], [0, 0]], [2, 2], [[1, 1, 2, 2], [1, 1, 1, 2]]
        >>> matlab.learn_ml_parameters(A, ns, samples).tolist()
        [0.5, 0.5, 1.0, 0.0, 0.5, 0.5]
    """
    dag = _dag(A, ns)
    counts = count_families(dag, _codes(dag, samples))
    return _stack([normalise(table) for table in counts], order)


def learn_cll_parameters(
    A: ArrayLike,
    ns: ArrayLike,
    theta_initial: ArrayLike,
    samples: ArrayLike,
    iterations: int,
    *,
    order: Order = "sub2ind",
) -> Floats:
    """Raise the conditional log likelihood of the class, as ``learnCGCLLParameters`` does.

    Args:
        A, ns, samples, order: as for `learn_ml_parameters`.
        theta_initial: the tables to start from. None of the entries may be 0.
        iterations: the most conjugate gradient steps to take.

    Returns:
        The trained ``theta``.

    Example:
        >>> from permbn import matlab
        >>> A, ns, samples = [[0, 1], [0, 0]], [2, 2], [[1, 1, 2, 2], [1, 1, 2, 2]]
        >>> uniform = [0.5] * 6
        >>> matlab.classify_data(A, ns, uniform, samples)[0]
        50.0
        >>> theta = matlab.learn_cll_parameters(A, ns, uniform, samples, 5)
        >>> matlab.classify_data(A, ns, theta, samples)[0]
        100.0
    """
    return _train(_dag(A, ns), theta_initial, samples, iterations, ConditionalLikelihood(), order)


def learn_mm_parameters(
    A: ArrayLike,
    ns: ArrayLike,
    theta_initial: ArrayLike,
    samples: ArrayLike,
    iterations: int,
    kappa: float,
    lam: float,
    *,
    order: Order = "sub2ind",
) -> Floats:
    """Raise the soft margin between the classes, as ``learnCGMMPParameters`` does.

    The manual does not state this objective, so it is a reconstruction.

    Args:
        A, ns, samples, order: as for `learn_ml_parameters`.
        theta_initial: the tables to start from. None of the entries may be 0.
        iterations: the most conjugate gradient steps to take.
        kappa: the width of the hinge loss's rounded corner.
        lam: the manual's lambda: one over the log odds that each sample should reach.

    Returns:
        The trained ``theta``.

    Example:
        >>> from permbn import matlab
        >>> A, ns, samples = [[0, 1], [0, 0]], [2, 2], [[1, 1, 2, 2], [1, 1, 2, 2]]
        >>> uniform = [0.5] * 6
        >>> matlab.classify_data(A, ns, uniform, samples)[0]
        50.0
        >>> theta = matlab.learn_mm_parameters(A, ns, uniform, samples, 5, kappa=0.075, lam=0.5)
        >>> matlab.classify_data(A, ns, theta, samples)[0]
        100.0
    """
    require_number("kappa", kappa, zero=True)
    require_number("lam", lam)
    return _train(_dag(A, ns), theta_initial, samples, iterations, Margin(kappa, lam), order)


def normalize(A: ArrayLike, ns: ArrayLike, theta: ArrayLike) -> Floats:
    """Scale each distribution in ``theta`` to a sum of one.

    Args:
        A, ns: as for `learn_ml_parameters`.
        theta: tables of weights that are not negative, in either order.

    Returns:
        The scaled ``theta``, in the same order.

    Example:
        >>> from permbn import matlab
        >>> matlab.normalize([[0, 1], [0, 0]], [2, 2], [1, 1, 3, 1, 1, 4]).tolist()
        [0.5, 0.5, 0.75, 0.25, 0.2, 0.8]
    """
    tables = _unstack(_dag(A, ns), theta, "formula")
    return _stack([normalise(table) for table in tables], "formula")


def classify_data(
    A: ArrayLike, ns: ArrayLike, theta: ArrayLike, samples: ArrayLike, *, order: Order = "sub2ind"
) -> tuple[float, Integers]:
    """Predict the class of each sample and count the results, as ``ClassifyData`` does.

    Args:
        A, ns, samples, order: as for `learn_ml_parameters`.
        theta: the tables.

    Returns:
        The percentage of samples that are classified correctly, and a matrix of counts with a row
        for each true class and a column for each predicted one.

    Example:
        >>> from permbn import matlab
        >>> A, ns, samples = [[0, 1], [0, 0]], [2, 2], [[1, 1, 2, 2], [1, 1, 1, 2]]
        >>> theta = matlab.learn_ml_parameters(A, ns, samples)
        >>> rate, confusion = matlab.classify_data(A, ns, theta, samples)
        >>> rate, confusion.tolist()
        (75.0, [[2, 0], [1, 1]])
    """
    dag = _dag(A, ns)
    codes = _codes(dag, samples)
    predicted = log_joint(dag, _unstack(dag, theta, order), codes).argmax(axis=1)
    confusion = np.zeros((dag.sizes[CLASS],) * 2, np.int64)
    np.add.at(confusion, (codes[CLASS], predicted), 1)
    return float(100 * confusion.trace() / len(predicted)), confusion


def read_samples(path: str | PathLike[str]) -> Integers:
    """Read the variable ``Samples`` of a .mat file.

    Args:
        path: a file of MATLAB's version 7 or earlier.

    Returns:
        A matrix of integers, with a row for each node and a column for each sample.

    Example:
        >>> from permbn import matlab
        >>> from scipy.io import savemat
        >>> savemat("example.mat", {"Samples": [[1, 2, 2], [1, 1, 3]]})
        >>> matlab.read_samples("example.mat").tolist()
        [[1, 2, 2], [1, 1, 3]]
    """
    return _read(Path(path), "Samples")


def read_adjacency(path: str | PathLike[str]) -> Integers:
    """Read the variable ``A`` of a .mat file.

    Args:
        path: a file of MATLAB's version 7 or earlier.

    Returns:
        A matrix of integers, whose entry (i, j) is 1 where node i is a parent of node j.

    Example:
        >>> from permbn import matlab
        >>> from scipy.io import savemat
        >>> savemat("example.mat", {"A": [[0, 1], [0, 0]]})
        >>> matlab.read_adjacency("example.mat").tolist()
        [[0, 1], [0, 0]]
    """
    return _read(Path(path), "A")


def _read(path: Path, variable: str) -> Integers:
    with path.open("rb") as file:
        try:
            contents = io.loadmat(file)
        except Exception as error:  # A damaged file can raise anything.
            raise InputError(
                f"Cannot read {path} as a .mat file ({error}). In MATLAB, save it with -v7."
            ) from None
    if variable not in contents:
        held = ", ".join(name for name in contents if not name.startswith("__"))
        raise InputError(f"{path} has no variable {variable!r}. It has: {held or 'none'}.")
    matrix = _numbers(f"{variable} in {path}", contents[variable])
    if matrix.ndim != 2 or not (np.isfinite(matrix) & (matrix == matrix.round())).all():
        raise InputError(f"{variable} in {path} must be a matrix of whole numbers.")
    return matrix.astype(np.int64)


def _numbers(name: str, values: object) -> Floats:
    try:
        return np.asarray(
            sparse.csr_array(values).toarray() if sparse.issparse(values) else values, np.float64
        )
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None


def _dag(A: ArrayLike, ns: ArrayLike) -> Dag:
    sizes = _numbers("ns", ns).ravel()
    if len(sizes) < 2:
        raise InputError("ns needs an entry for the class and for at least one feature.")
    for node, size in enumerate(sizes):
        least = 2 if node == CLASS else 1
        if not (size.is_integer() and least <= size <= MAX_LEVELS):
            raise InputError(
                f"ns gives node {node + 1} {size:g} values; it needs a whole number from "
                f"{least} to {MAX_LEVELS:,}."
            )
    names = tuple(f"node {node + 1}" for node in range(len(sizes)))
    parents = parents_from_matrix(_numbers("A", A), len(sizes))
    return Dag(names, tuple(map(int, sizes)), parents).limited(MAX_ENTRIES)


def _codes(dag: Dag, samples: ArrayLike) -> Codes:
    values = _numbers("samples", samples)
    if values.ndim != 2 or len(values) != len(dag.nodes) or not values.size:
        raise InputError(
            f"samples needs a row for each of the {len(dag.nodes)} nodes and a column for each "
            f"sample, but has shape {values.shape}."
        )
    wrong = (values < 1) | (values > np.array(dag.sizes)[:, None]) | (values != values.round())
    if wrong.any():
        node, sample = np.argwhere(wrong)[0]
        raise InputError(
            f"In sample {sample + 1}, {dag.names[node]} has the value {values[node, sample]:g}, "
            f"but ns allows only 1 to {dag.sizes[node]}."
        )
    return np.ascontiguousarray(values, np.int16) - np.int16(1)


def _axes(count: int, order: Order) -> list[int]:
    """A table's axes from the slowest in theta to the fastest. The permutation undoes itself."""
    require_known("order", [order], ("sub2ind", "formula"))
    *parents, own = range(count)
    return [*(reversed(parents) if order == "sub2ind" else parents), own]


def _stack(tables: Tables, order: Order) -> Floats:
    return np.concatenate([table.transpose(_axes(table.ndim, order)).ravel() for table in tables])


def _unstack(dag: Dag, theta: ArrayLike, order: Order) -> Tables:
    values = _numbers("theta", theta).ravel()
    ends = np.cumsum([math.prod(dag.shape(node)) for node in dag.nodes])
    if len(values) != ends[-1]:
        raise InputError(f"theta has {len(values):,} entries, and A and ns need {ends[-1]:,}.")
    tables = []
    for node, block in enumerate(np.split(values, ends[:-1])):
        if not (np.isfinite(block) & (block >= 0)).all():
            raise InputError(f"theta has a negative or non-finite entry for {dag.names[node]}.")
        axes = _axes(len(dag.family(node)), order)
        tables.append(block.reshape([dag.shape(node)[axis] for axis in axes]).transpose(axes))
    return tables


def _train(
    dag: Dag,
    theta: ArrayLike,
    samples: ArrayLike,
    iterations: int,
    objective: Objective,
    order: Order,
) -> Floats:
    require_integer("iterations", iterations, 0)
    start = _unstack(dag, theta, order)
    if stuck := [dag.names[node] for node in dag.nodes if not start[node].all()]:
        raise InputError(
            f"theta_initial has a zero for {stuck[0]}, which training cannot move. Smooth it "
            "first: theta[theta == 0] = 1e-5, then theta = normalize(A, ns, theta)."
        )
    start, layout = [normalise(table) for table in start], Layout(dag)
    function = ObjectiveFunction(layout, _codes(dag, samples), objective)
    with threads(1):
        beta = climb(function, layout.pack(start), iterations)
    return _stack(layout.unpack(beta, start), order)
