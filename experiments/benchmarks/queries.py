"""Exact queries against pgmpy's and pyAgrum's, and the time of EM."""

import gc
import time
import warnings
from importlib.util import find_spec

import numpy as np
from threadpoolctl import threadpool_limits

import permbn

NETWORKS = ("alarm", "hailfinder", "hepar2")
QUERIES = 500
MOST_EVIDENCE = 10


def random_queries(network):
    """A target and 1 to 10 other nodes, with values from a sampled row so that they can occur."""
    random = np.random.default_rng(0)
    for row in permbn.sample(network, QUERIES + 1).to_dict("records"):
        count = random.integers(1, MOST_EVIDENCE + 1)
        target, *given = random.choice(network.names, count + 1, replace=False).tolist()
        yield target, {name: row[name] for name in given}


def with_pgmpy(network):
    from pgmpy.inference import VariableElimination

    engine = VariableElimination(network.to_pgmpy())
    return lambda target, given: engine.query([target], given, show_progress=False).values


def with_pyagrum(network, method):
    import pyagrum

    model = pyagrum.BayesNet()
    for name, levels in zip(network.names, network.levels, strict=True):
        model.add(pyagrum.LabelizedVariable(name, "", list(levels)))
    for name, parents, table in zip(network.names, network.parents, network.tables, strict=True):
        # pyAgrum's arrays have the parents in the reverse of the order in which they were added.
        for parent in reversed(parents):
            model.addArc(network.names[parent], name)
        model.cpt(name).fillWith(table.ravel().tolist())
    engine = getattr(pyagrum, method)(model)
    engine.setNumberOfThreads(1)

    def ask(target, given):
        engine.setEvidence(given)
        engine.setTargets({target})
        return engine.posterior(target).toarray()

    return ask


def compare_queries(name):
    network = permbn.Network.load(name)
    engines = {
        "permbn": lambda target, given: network.query(target, given=given).to_numpy(),
        "pgmpy": with_pgmpy(network),
    }
    if find_spec("pyagrum"):
        for method in ("LazyPropagation", "VariableElimination"):
            engines[f"pyAgrum {method}"] = with_pyagrum(network, method)
    else:
        print("pyAgrum is missing.")
    first, *queries = random_queries(network)
    seconds, answers = dict.fromkeys(engines, 0.0), {label: [] for label in engines}
    for ask in engines.values():
        ask(*first)
    # A full collection walks every imported module, and would be charged to whoever set it off.
    gc.freeze()
    # In turns of 20, so that a busy moment slows all alike. No engine sees a query twice.
    for start in range(0, QUERIES, 20):
        for label, ask in engines.items():
            began = time.process_time()
            answers[label] += [ask(*query) for query in queries[start : start + 20]]
            seconds[label] += time.process_time() - began
    for label in engines:
        gap = np.abs(np.concatenate(answers[label]) - np.concatenate(answers["permbn"])).max()
        print(
            f"{name:11}{label:29}{1000 * seconds[label] / QUERIES:7.3f} ms a query, "
            f"{seconds[label] / seconds['permbn']:5.2f} of permbn's, differs by {gap:.0e}"
        )


def time_fitting(name, rows):
    frame = permbn.sample(name, rows)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15)
    began = time.process_time()
    permbn.Network.fit(frame, name)
    print(f"{name:11}EM, {rows:,} rows, 15% missing: {time.process_time() - began:.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    with threadpool_limits(1):
        for name in NETWORKS:
            compare_queries(name)
        for rows in (500, 5000):
            time_fitting("alarm", rows)
