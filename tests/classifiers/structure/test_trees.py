"""Each search against a twin that recomputes everything from the definitions."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from classifier_cases import NAMES, draw, labelled_frame, make_dag, random_tables

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.structure import trees as structures
from permbn.data.schema import Column, Kind, Schema
from permbn.errors import InputError

FEATURES = range(1, 6)


@pytest.fixture(params=[(2, 300, 0), (3, 150, 0.15), (4, 12, 0)])
def codes(request):
    seed, rows, missing = request.param
    rng, dag = np.random.default_rng(seed), make_dag("general" if seed % 2 else "tree")
    return draw(dag, random_tables(dag, rng), rows, rng, missing)


def learned(name, codes):
    levels = (tuple(map(str, range(size))) for size in make_dag("tree").sizes)
    columns = (Column(own, Kind.LABELS, each) for own, each in zip(NAMES, levels, strict=True))
    dag = structures.build_dag(name, Schema(tuple(columns)), codes)
    assert all(parents[0] == 0 for parents in dag.parents[1:])
    return {node: parents[1] for node, parents in enumerate(dag.parents) if len(parents) == 2}


def entropy(*columns):
    counts = Counter(zip(*(own.tolist() for own in columns), strict=True)).values()
    return -sum(count * math.log(count / len(columns[0])) for count in counts) / len(columns[0])


def information(x, y, given):
    z = 0 * x, *given
    return round(entropy(x, *z) + entropy(y, *z) - entropy(x, y, *z) - entropy(*z), 10)


def strengths(codes):
    values = {}
    for i, j in itertools.combinations(FEATURES, 2):
        both = codes[:, (codes[[i, j]] >= 0).all(axis=0)]
        values[i, j] = values[j, i] = information(both[i], both[j], both[:1])
    return values


def right_rows(tree, codes):
    sizes, scores = make_dag("tree").sizes, np.zeros((3, codes.shape[1]))
    scores += np.log(np.bincount(codes[0], minlength=3).clip(1e-5 * codes.shape[1]))[:, None]
    for node in FEATURES:
        family = [tree[node], node] if node in tree else [node]
        present = (codes[family] >= 0).all(axis=0)
        counts = np.zeros([sizes[member] for member in (0, *family)])
        np.add.at(counts, tuple(codes[[0, *family]][:, present]), 1)
        table = np.where(counts == 0, 1e-5, counts / counts.sum(axis=-1, keepdims=True).clip(1))
        table /= table.sum(axis=-1, keepdims=True)
        scores[:, present] += np.log(table[:, *codes[family][:, present]])
    own = scores[codes[0], np.arange(codes.shape[1])]
    return ((own > scores + 1e-9).sum(axis=0) == 2).sum()


def best_edge(tree, edges, codes, strength):
    merits = {
        (child, parent): (right_rows(tree | {child: parent}, codes), strength[child, parent])
        for child, parent in sorted(edges)
    }
    best = max(merits, key=merits.get, default=None)
    return dict([best]) if best and merits[best][0] > right_rows(tree, codes) else {}


def test_tan_cmi_is_a_maximum_spanning_tree(codes):
    strength, tree = strengths(codes), learned("tan-cmi", codes)
    graph = nx.Graph((*pair, {"weight": weight}) for pair, weight in strength.items())
    assert sorted(tree) == [2, 3, 4, 5]
    best = nx.maximum_spanning_tree(graph).size("weight")
    assert sum(strength[edge] for edge in tree.items()) == pytest.approx(best)


def test_tan_cr_is_the_greedy_search(codes):
    strength, tree = strengths(codes), {}
    while True:
        edges = [
            edge
            for edge in itertools.permutations(FEATURES, 2)
            if edge[0] not in tree
            and nx.is_directed_acyclic_graph(nx.DiGraph([*tree.items(), edge]))
        ]
        if not (step := best_edge(tree, edges, codes, strength)):
            break
        tree |= step
    assert learned("tan-cr", codes) == tree


def test_tan_omi_cr_is_the_ordered_search(codes):
    strength, order = strengths(codes), []
    alone = {node: information(codes[0], codes[node], []) for node in FEATURES}
    while waiting := [node for node in FEATURES if node not in order]:
        merits = {at: (information(codes[0], codes[at], codes[order]), alone[at]) for at in waiting}
        order.append(max(merits, key=merits.get))
    tree = {order[1]: order[0]}
    for position, child in enumerate(order[2:], start=2):
        tree |= best_edge(tree, [(child, parent) for parent in order[:position]], codes, strength)
    assert learned("tan-omi-cr", codes) == tree


def test_the_root_of_three_noisy_copies_of_the_class_is_a_feature():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = y[:, None] ^ (rng.random((200, 3)) < 0.1)
    parents = BNClassifier(objective="ml").fit(X, y).network_.parents
    assert parents[:2] == ((), (0,))
    assert [len(given) for given in parents[2:]] == [2, 2]


@pytest.mark.parametrize("name", structures.LEARNERS)
def test_a_constant_feature_stays_out_of_the_tree(name):
    X, y = labelled_frame()
    model = BNClassifier(structure=name, objective="ml")
    plain = set(model.fit(X, y).edges_)
    X.insert(0, "same", "x")
    assert set(model.fit(X, y).edges_) == plain | {("class", "same")}
    assert len(model.fit(X[["same", "a"]], y).edges_) == 2


def test_edges_and_matrices_give_the_same_network():
    X, y = labelled_frame()
    model = BNClassifier(objective="ml").fit(X, y)
    graph = nx.DiGraph(model.edges_)
    matrix = nx.to_numpy_array(graph, NAMES)
    shuffled = nx.to_pandas_adjacency(graph, NAMES[::-1])
    for structure in (graph.edges, np.array(model.edges_), matrix, matrix.tolist(), shuffled):
        assert BNClassifier(structure=structure, objective="ml").fit(X, y).edges_ == model.edges_


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        ("tan", "Choose from: nb, tan-cmi"),
        ([("class", "a"), ("a", "b"), ("b", "a")], "cycle: 'a' -> 'b' -> 'a'"),
        ([("class", "a"), ("a", "a")], "cycle: 'a' -> 'a'"),
        ([("class", "aa")], "Unknown node 'aa'. Did you mean 'a'"),
        ([("a", "b")], "No edge touches the class"),
        ([("class", "a", "b")], "pair"),
        (np.zeros((5, 5)), "must be 6 x 6"),
        (np.full((6, 6), 2), "only 0 and 1"),
        (None, "structure must be"),
    ],
)
def test_a_bad_structure_is_named(structure, message):
    with pytest.raises(InputError, match=message):
        BNClassifier(structure=structure).fit(*labelled_frame())


def test_tables_too_large_for_memory_are_refused_by_name(monkeypatch):
    X, y = np.arange(2000).reshape(-1, 40) % 7, np.arange(50) % 2
    edges = [("class", "x0"), *((f"x{at}", "x39") for at in range(39))]
    with pytest.raises(InputError, match="largest is that of 'x39'"):
        BNClassifier(structure=edges).fit(X, y)
    monkeypatch.setattr(structures, "MAX_CANDIDATE_ENTRIES", 1000)
    with pytest.raises(InputError, match="'x0' has the most"):
        BNClassifier(structure="tan-cr").fit(X, y)
