"""How close `effect` comes to known effects, how often its interval holds them, and its time.

Run it with: python experiments/benchmarks/effects.py --cache FOLDER [PART...]
The parts are studies, ihdp, labels and speed.
The folder keeps the learned graphs, which take most of the time. IHDP is read from
$PERMBN_DATA/causal. With --doubleml N, the package DoubleML runs on the first N studies of a cell.
"""

import argparse
import os
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

import permbn
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.numerics.seeds import derive_seed

BASELINE = [f"V{number}" for number in range(1, 23)]
TIERS = permbn.Knowledge(tiers=[BASELINE, ["treated"], ["m1", "m2"], ["y"], ["l1", "l2"]])
CURVES = (np.square, abs, lambda x: np.sin(2 * x), lambda x: np.tanh(2 * x))
POPULATION = 20_000


def study(form, rows, seed):
    """A table of 28 columns, and the true average effect of ``treated`` on ``y``.

    Of 22 related baseline columns, three drive the treatment and the outcome, one the treatment
    alone, and three the outcome alone. Two mediators lie between, and two columns come after. In a
    curved study every number acts through a curve, and the effect varies with a confounder.
    """
    seed = derive_seed("effects", form, rows, seed) % 2**32
    rng, kind = np.random.default_rng(seed), {"straight": "linear", "curved": "curved"}[form]
    frame = MixedNetwork(form=kind, nodes=len(BASELINE), seed=seed).sample(POPULATION)

    def size():
        return rng.uniform(0.2, 0.8) * rng.choice([-1, 1])

    def signal(name):
        if (column := frame[name]).dtype == "category":
            values = rng.normal(size=4)[column.cat.codes]
        else:
            values = (CURVES[rng.integers(4)] if form == "curved" else np.array)(column.to_numpy())
        return size() * (values - values.mean()) / values.std()

    def noise():
        return rng.normal(size=POPULATION)

    names = rng.permutation(BASELINE)
    treated = rng.random(POPULATION) < special.expit(sum(map(signal, names[:4])))
    gain = size() + (signal(names[1]) if form == "curved" else 0)
    y, truth = gain * treated + sum(map(signal, names[1:7])) + noise(), np.mean(gain)
    for mediator, parent in zip(("m1", "m2"), names[7:], strict=False):
        first, second = size(), size()
        frame[mediator] = first * treated + signal(parent) + noise()
        y, truth = y + second * frame[mediator], truth + first * second
    later = {"l1": size() * y + size() * treated + noise(), "l2": size() * y + noise()}
    return frame.assign(treated=treated, y=y, **later)[:rows], truth


def learned(frame, knowledge, path):
    if not path.exists():
        permbn.posterior(frame, knowledge).save(path)
    return permbn.Graph.load(path)


def ours(frame, graph, cause="treated", **options):
    row = permbn.effect(frame, graph, cause, "y", **options).iloc[-1]
    return row.difference, row.difference_low, row.difference_high


def least_squares(frame, earlier=BASELINE, cause="treated"):
    design = pd.get_dummies(frame[[cause, *earlier]], drop_first=True).assign(constant=1)
    design, y = design.to_numpy(float), frame["y"].to_numpy()
    weights, free = np.linalg.pinv(design), len(y) - np.linalg.matrix_rank(design)
    spread = np.linalg.norm(y - design @ (weights @ y)) / free**0.5
    return weights[0] @ y, *stats.t.interval(
        0.95, free, weights[0] @ y, spread * np.linalg.norm(weights[0])
    )


def double_ml(frame, earlier=BASELINE, cause="treated"):
    """Its model for an effect that varies, with forests of 100 trees and five folds."""
    import doubleml
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    columns = pd.get_dummies(frame[earlier]).to_numpy(float)
    data = doubleml.DoubleMLData.from_arrays(columns, frame["y"], frame[cause].astype(int))
    forest = {"min_samples_leaf": 5, "max_features": 0.33, "random_state": 0}
    np.random.seed(0)  # noqa: NPY002  DoubleML draws its folds from the global generator.
    model = doubleml.DoubleMLIRM(
        data, RandomForestRegressor(**forest), RandomForestClassifier(**forest)
    ).fit()
    return model.coef[0], *model.confint().iloc[0]


def studies(options):
    """The cells take turns, and the figures so far are printed after every tenth study of each."""
    records, columns = [], ["form", "rows", "method", "error", "covered", "width"]
    for count, seed in enumerate(range(options.first, options.first + options.studies), 1):
        for form, rows in product(("straight", "curved"), (200, 1000)):
            frame, truth = study(form, rows, seed)
            graph = learned(frame, TIERS, options.cache / f"{form}-{rows}-{seed}.json")
            answers = {"effect": ours(frame, graph), "least squares": least_squares(frame)}
            if count <= options.doubleml:
                answers |= {"DoubleML": double_ml(frame), "effect, on those": answers["effect"]}
            for name, (found, low, high) in answers.items():
                records.append((form, rows, name, found - truth, low <= truth <= high, high - low))
        if count % 10 == 0 or count == options.studies:
            summary = (
                pd.DataFrame(records, columns=columns)
                .groupby(columns[:3])
                .agg(
                    studies=("error", "size"),
                    rmse=("error", lambda errors: np.sqrt(np.mean(errors**2))),
                    coverage=("covered", "mean"),
                    width=("width", "mean"),
                )
            )
            print(f"\n{summary.round(3)}", flush=True)


def ihdp(options):
    table = pd.read_csv(Path(os.environ["PERMBN_DATA"], "causal", "ihdp.csv.gz"))
    earlier, errors = [f"x{number}" for number in range(1, 26)], []
    tiers = permbn.Knowledge(tiers=[earlier, ["treatment"], ["y"]])
    for number, rows in table.groupby("replication"):
        frame, truth = rows[[*earlier, "treatment", "y"]], (rows["mu1"] - rows["mu0"]).mean()
        graph = learned(frame, tiers, options.cache / f"ihdp-{number}.json")
        answers = {
            "effect": ours(frame, graph, "treatment"),
            "effect, adjust=all": ours(frame, None, "treatment", adjust=earlier),
            "least squares": least_squares(frame, earlier, "treatment"),
        }
        if options.doubleml:
            answers["DoubleML"] = double_ml(frame, earlier, "treatment")
        errors.append({method: abs(own[0] - truth) for method, own in answers.items()})
    print(f"\nIHDP, absolute error\n{pd.DataFrame(errors).agg(['mean', 'sem']).T.round(3)}")


def labels(options):
    """Each trial has its own 500 rows, and a random arrow of the true graph."""
    print("\nCoverage among labels")
    for name, gaps in product(("alarm", "child"), (0, 0.15)):
        network, rng = permbn.Network.load(name), np.random.default_rng(options.first)
        pool, shares = permbn.sample(network, 500 * options.studies, seed=options.first), []
        for trial in range(options.studies // (4 if gaps else 1)):
            frame = pool[trial :: options.studies]
            frame = frame.mask(rng.random(frame.shape) < gaps)
            cause, outcome = network.edges[rng.integers(len(network.edges))]
            table = permbn.effect(frame, network, cause, outcome)
            truth = np.array(
                [network.query(outcome, do={cause: x}) for x in table["cause"].unique()]
            )
            change, later = (truth - truth[0]).ravel(), table["cause"] != table["cause"][0]
            levels = table["ci_low"].le(truth.ravel() + 1e-6) & table["ci_high"].ge(
                truth.ravel() - 1e-6
            )
            changes = table["difference_low"].le(change) & table["difference_high"].ge(change)
            shares.append((levels.mean(), changes[later].mean()))
        probabilities, differences = np.mean(shares, axis=0)
        print(f"{name}, {gaps:.0%} missing: {probabilities=:.3f}, {differences=:.3f}", flush=True)


def speed(options):
    """Without knowledge, for the ends of three arrows of each network. The first is a warm-up."""
    print("\nCPU seconds on 2,000 rows of 30 columns")
    for seed, form in enumerate(("linear", "linear", "curved", "skewed")):
        network = MixedNetwork(form=form, nodes=30, seed=options.first + seed)
        frame, times = network.sample(2000), [time.process_time()]
        graph = permbn.posterior(frame)
        times.append(time.process_time())
        for cause, outcome in sorted(network.graph.directed)[::8]:
            permbn.effect(frame, graph, cause, outcome)
            times.append(time.process_time())
        learning, *effects = np.diff(times)
        if seed:
            print(f"{form:7} graph {learning:.2f}, effects {np.sort(effects).round(2)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (studies, ihdp, labels, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*parts])
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--doubleml", type=int, default=0)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in options.parts:
            parts[name](options)
