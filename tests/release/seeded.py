"""Seeded results of the public functions. A case that a release has pinned must never change."""

import hashlib
from dataclasses import asdict
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import permbn
from permbn import matlab

LABELS = ["AG", "AX", "AGh", "AXh", *(f"P{kind}{way}" for kind in "GX" for way in "ABEFM")]


def mixed(rows=150, seed=0):
    """Related columns of every type, whose levels sort differently as text and by value."""
    # RandomState's streams are frozen, and Generator's are not.
    rng = np.random.RandomState(seed)
    hidden = rng.normal(size=rows)

    def column(*levels):
        noisy = hidden + 1.2 * rng.normal(size=rows)
        return np.array(levels)[noisy.argsort().argsort() * len(levels) // rows]

    return pd.DataFrame(
        {
            "word": column("low", "Mid", "high"),
            "count": column(*range(-1, 11)),
            "dose": column(0.5, 2.0, 10.0),
            "flag": column(False, True),
            "grade": pd.Categorical(column("c", "a", "b"), ["unseen", "c", "b", "a"]),
            "gaps": pd.Series(column("x", "y", "z")).mask(rng.rand(rows) < 0.15),
            "holes": pd.Series(column(2, 10)).mask(rng.rand(rows) < 0.15),
            "outcome": column(10, 2, 1),
        }
    )


def measurements(rows=200, seed=0):
    """Numbers from a -> c <- b, c -> d -> e."""
    a, b, c, d, e = np.random.RandomState(seed).normal(size=(5, rows))
    c += 0.5 * a + 0.3 * b
    d += 0.4 * c
    return pd.DataFrame({"e": e + 0.2 * d, "d": d, "c": c, "b": b, "a": a})


@cache
def sampled(network, rows, seed=0):
    return permbn.sample(network, rows, seed=seed)


def asia():
    frame = sampled("asia", 600)
    return frame.assign(tobacco=frame["smoke"].map({"yes": "some", "no": "none"}))


def several():
    """Data sets that differ in their columns and their levels."""
    return [
        mixed(),
        mixed(80, 1).drop(columns="flag"),
        mixed(60, 2).replace({"word": {"Mid": "low"}}),
    ]


def knowledge():
    return permbn.Knowledge(
        required_edges=[("xray", "dysp")],
        forbidden_edges=[("bronc", "lung")],
        required_arrows=[("asia", "tub")],
        forbidden_arrows=[("either", "lung")],
        tiers=[["asia", "tobacco"], ["bronc"], ["dysp"]],
    )


class Shuffled(permbn.CITest):
    """A user's test, whose p-value depends on the rows' order, the labels and the generator."""

    def test_columns(self, x, y, given, alpha, rng):
        a, b = (np.array([ord(str(cell)[-1]) for cell in column]) for column in (x, y))
        draws = np.array([b, *(rng.permutation(b) for _ in range(39))])
        # Integers, so that ties are the same on every processor.
        spread = abs(len(a) * (draws @ a) - a.sum() * b.sum())
        return permbn.CIResult.from_p((spread >= spread[0]).mean(), alpha, df=given.shape[1])


def samples():
    found = {}
    # More than 5,000 rows take a second block of the stream.
    for name, rows, seed in [("asia", 5100, 3), ("alarm", 300, 0), ("hailfinder", 200, 0)]:
        frame = sampled(name, rows, seed)
        levels = [frame[column].cat.categories.tolist() for column in frame]
        text = frame.to_csv(lineterminator="\n") + repr(levels)
        found[name] = hashlib.sha256(text.encode()).hexdigest()
    return found


def ci_tests():
    frame, frames = mixed(), several()
    queries = [
        ("word", "count", []),
        ("count", "dose", ["flag"]),
        ("grade", "gaps", ["word", "holes"]),
        ("holes", "flag", ["count"]),
    ]
    found = {}

    def ask(name, data, x, y, given, **options):
        found[name] = asdict(permbn.ci_test(data, x, y, given=given, seed=7, **options))

    for label, (x, y, given) in product(LABELS, queries):
        ask(f"{label} {x} {y}", frame, x, y, given, test=label)
    for label in LABELS:
        ask(f"{label} several", frames, "grade", "word", ["flag", "dose"], test=label)
        if not label.endswith("A"):  # Fisher's rule needs p-values.
            ask(f"{label} fisher", frames, "grade", "word", ["count"], test=label, combine="fisher")
    ask("default", frame, "word", "dose", ["gaps"])
    ask("own", frame, "gaps", "count", ["grade"], test=Shuffled())
    numbers = measurements()
    ask("FisherZ", numbers, "a", "b", ["c"], test="FisherZ")
    ask("FisherZ missing", numbers.mask(numbers > 2), "a", "d", ["c"], test="FisherZ")
    both = [numbers, (measurements(seed=1) > 0)]
    ask("a test each", both, "a", "b", ["c"], test=["FisherZ", "PGF"])
    return found


def graphs():
    found = {
        "default": permbn.pc(sampled("alarm", 300).iloc[:, :18]),
        "types": permbn.pc(mixed(), test="PGF", seed=3),
        "power rule": permbn.pc(mixed(), test="AG", power_threshold=5, max_depth=None),
        "skeleton": permbn.pc(mixed(), test="PGA", max_depth=1, orient=False, alpha=0.1),
        "copies": permbn.pc(asia()),
        "copies kept": permbn.pc(asia(), merge_copies=False),
        "knowledge": permbn.pc(asia(), knowledge=knowledge()),
        "several": permbn.pc(several()),
        "fisher": permbn.pc(several(), test="PGE", combine="fisher", seed=1),
        "FisherZ": permbn.pc(measurements(), test="FisherZ"),
        "own": permbn.pc(mixed().iloc[:, :6], test=Shuffled(), max_depth=1, seed=2),
    }
    return {name: _evidence(graph) for name, graph in found.items()}


def _evidence(graph):
    sets = ("directed", "undirected", "skeleton", "undecidable", "untested")
    mappings = ("p_values", "separating_sets")
    others = ("nodes", "copies", "conflicts", "depth_limited")
    counts = ("tests", "permutations", "orientation_tests")
    return (
        {name: sorted(getattr(graph, name)) for name in sets}
        | {name: sorted(getattr(graph, name).items()) for name in mappings}
        | {name: getattr(graph, name) for name in (*others, *counts)}
    )


def bootstraps():
    found = {
        "default": permbn.bootstrap(mixed(), resamples=6),
        "knowledge": permbn.bootstrap(asia(), resamples=6, knowledge=knowledge(), seed=1),
        "several": permbn.bootstrap(several(), resamples=3, fraction=0.8, alpha=0.1),
        "FisherZ": permbn.bootstrap(measurements(), resamples=6, test="FisherZ", seed=2),
    }
    return {name: frame.to_dict("list") for name, frame in found.items()}


def comparisons():
    graph = permbn.pc(sampled("asia", 600))
    hailfinder = permbn.pc(sampled("hailfinder", 200), max_depth=1)
    found = {
        "alarm": permbn.compare(permbn.pc(sampled("alarm", 300)), "alarm"),
        "hailfinder": permbn.compare(hailfinder, "hailfinder"),
        "networkx": permbn.compare(graph.to_networkx(), "asia"),
        "graphs": permbn.compare(permbn.pc(sampled("asia", 600)[:100], test="AG"), graph),
        "empty": permbn.compare(permbn.Graph(nodes=("asia", "tub")), "asia"),
    }
    return {name: asdict(comparison) for name, comparison in found.items()}


def _examples():
    X, new = mixed(240), mixed(12, 1).drop(columns="outcome")
    new.loc[0, "word"] = "never seen"
    return X, X.pop("outcome"), new


def classifiers():
    X, y, new = _examples()
    edges = [("word", "outcome"), ("outcome", "dose"), ("outcome", "flag"), ("dose", "flag")]
    structures = {name: name for name in ("nb", "tan-cmi", "tan-omi-cr", "tan-cr")} | {"own": edges}
    settings = [
        *product(structures, ["ml"], ["auto"]),
        *product(["nb", "tan-cmi"], ["cll", "mm"], ["auto"]),
        *product(["tan-cmi", "own"], ["ml", "cll", "mm"], ["manual"]),
    ]
    found = {}
    for structure, objective, training in settings:
        model = permbn.BNClassifier(
            structure=structures[structure], objective=objective, training=training, iterations=4
        ).fit(X, y)
        case = {"classes": model.classes_, "edges": model.edges_, "predicted": model.predict(new)}
        # The margin fixes the decisions, but not how sure they should be.
        if objective != "mm":
            case["probabilities"] = model.predict_proba(new)
        found[f"{structure} {objective} {training}"] = case
    return found


def networks():
    X, y, new = _examples()
    network = permbn.BNClassifier(objective="ml").fit(X, y).network_
    adopted = permbn.BNClassifier.from_network(network)
    attributes = ("names", "levels", "parents", "tables", "edges", "entries")
    indicators = network.indicators(new)
    cpd = network.to_pgmpy().get_cpds("flag")
    array = permbn.BNClassifier(objective="ml").fit(X[["count", "holes"]].to_numpy(), y.to_numpy())
    return {name: getattr(network, name) for name in attributes} | {
        "encode": network.encode(new),
        "indicators": [indicators.shape, *indicators.nonzero()],
        "pgmpy": [cpd.variables, cpd.state_names, cpd.get_values()],
        "from_network": [adopted.classes_, adopted.predict(new), adopted.predict_proba(new)],
        "from an array": [array.network_.names, array.network_.levels],
        "discretised": permbn.MDLDiscretizer().fit_transform(
            measurements(60).to_numpy(), measurements(60)["c"] > 0
        ),
    }


def manual():
    A, ns = [[0, 1, 1], [0, 0, 1], [0, 0, 0]], [2, 3, 2]
    numbers = measurements()
    rows = 1 + np.array([numbers["c"] > 0, np.digitize(numbers["d"], [-1, 1]), numbers["a"] > 0])
    found = {}
    for order in ("sub2ind", "formula"):
        ml = matlab.learn_ml_parameters(A, ns, rows, order=order)
        start = matlab.normalize(A, ns, ml + 0.1)
        cll = matlab.learn_cll_parameters(A, ns, start, rows, 3, order=order)
        mm = matlab.learn_mm_parameters(A, ns, start, rows, 3, 0.5, 0.2, order=order)
        scores = matlab.classify_data(A, ns, mm, rows, order=order)
        found[order] = {"ml": ml, "normalize": start, "cll": cll, "mm": mm, "classify": scores}
    return found


CASES = {
    case.__name__: case
    for case in (samples, ci_tests, graphs, bootstraps, comparisons, classifiers, networks, manual)
}
