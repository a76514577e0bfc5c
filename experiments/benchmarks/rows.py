"""Learning from experiments, series and panels, and which tables are stopped as series.

Run it with: python experiments/benchmarks/rows.py [experiments] [real] [series] [panels] [stops]
The real tables are read from the folder causal/ of PERMBN_DATA.
"""

import argparse
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import permbn
from permbn.data.series import refuse_series

COLUMNS = list("abcdef")


def real_file(name):
    return Path(os.environ["PERMBN_DATA"], "causal", name)


def tally(graph, truth):
    """Each edge between columns is right, reversed, open or false. A trend is not counted."""
    time = graph.settings.get("rows", {}).get("time")
    edges = [pair for pair in graph.skeleton if time not in pair]
    return {
        "right": len(graph.directed & truth),
        "reversed": sum((b, a) in truth for a, b in graph.directed),
        "open": sum((a, b) in truth or (b, a) in truth for a, b in graph.undirected),
        "false": sum((a, b) not in truth and (b, a) not in truth for a, b in edges),
    }


def experiment(rng, rows, nodes=10):
    """A linear network. Three conditions each set a column, and shift another without saying so."""
    names = [f"x{node}" for node in rng.permutation(nodes)]
    weights = rng.uniform(0.4, 1, (nodes, nodes)) * rng.choice([-1, 1], (nodes, nodes))
    weights *= np.triu(rng.random((nodes, nodes)) < 0.25, 1)
    chosen = rng.choice(nodes, (3, 2), replace=False)
    frames = []
    for number, (target, shifted) in enumerate([(None, None), *chosen]):
        values = rng.normal(size=(rows, nodes))
        for node in range(nodes):
            values[:, node] += 2 if node == target else values @ weights[:, node]
            values[:, node] += node == shifted
        frames.append(pd.DataFrame(values, columns=names).assign(condition=str(number)))
    truth = {(names[a], names[b]) for a, b in np.argwhere(weights)}
    targets, shifts = ({str(k): names[x] for k, x in enumerate(own, 1)} for own in chosen.T)
    return pd.concat(frames), truth, targets, shifts


def ways(frame, targets):
    """The graphs from pooled rows, from the conditions alone, and with their targets."""
    yield "pooled", permbn.posterior(frame.drop(columns="condition"))
    yield "conditions", permbn.learn(frame, condition="condition")
    yield "targets", permbn.learn(frame, condition="condition", targets=targets)
    yield "pc", permbn.learn(frame, "pc", condition="condition", targets=targets)


def experiments(rng, repeats):
    records = []
    for _ in range(repeats):
        frame, truth, targets, shifts = experiment(rng, 200)
        for way, graph in ways(frame, targets):
            named = {(k, x) for k, own in graph.moved.items() for x in own if own[x] > 0.5}
            moved = {*shifts.items(), *(targets.items() if way == "conditions" else ())}
            moves = {"moves": len(moved), "named": len(named & moved), "wrong": len(named - moved)}
            records.append({"way": way, "arrows": len(truth), **tally(graph, truth), **moves})
    return pd.DataFrame(records).groupby("way", sort=False).mean()


def real(rng, repeats):
    records = []
    for name, rows, draws in (("sachs", None, 1), ("tunnel", 100, max(repeats // 4, 1))):
        whole = pd.read_csv(real_file(f"{name}.csv.gz"))
        arrows = pd.read_csv(real_file(f"{name}-truth.csv"))
        arrows = arrows.query("extra == 0") if "extra" in arrows else arrows
        truth = set(zip(arrows["cause"], arrows["effect"], strict=True))
        for _ in range(draws):
            frame = whole.groupby("condition").sample(rows, random_state=rng) if rows else whole
            for way, graph in ways(frame, real_file(f"{name}-targets.csv")):
                records.append({"table": name, "way": way, **tally(graph, truth)})
    rivers = permbn.learn(real_file("rivers.csv.gz"), time="date")
    print("rivers:", sorted(rivers.directed), sorted(rivers.undirected))
    return pd.DataFrame(records).groupby(["table", "way"], sort=False).mean()


def walks(rng, rows, columns=COLUMNS):
    return pd.DataFrame(rng.normal(size=(rows, len(columns))).cumsum(axis=0), columns=columns)


def series(rng, repeats):
    """False edges among six independent random walks."""
    records, truth = [], {(f"{name}[t-1]", name) for name in COLUMNS}
    for rows in (100, 1000) * repeats:
        frame = walks(rng, rows)
        for way, graph in {
            "as independent": permbn.learn(frame, independent=True),
            "time": permbn.learn(frame.assign(t=range(rows)), time="t"),
            "time, pc": permbn.learn(frame.assign(t=range(rows)), "pc", time="t"),
        }.items():
            records.append({"rows": rows, "way": way, **tally(graph, truth)})
    return pd.DataFrame(records).groupby(["rows", "way"]).mean()


def panel(rng, units, waves, slopes):
    """Six columns whose units' levels go together. ``slopes[a, b]`` acts at a lag of one wave."""
    levels = rng.normal(size=(units, 6)) + 1.5 * rng.normal(size=(units, 1))
    values = rng.normal(size=(30 + waves, units, 6))
    for wave in range(1, len(values)):
        values[wave] += values[wave - 1] @ slopes
    frame = pd.DataFrame((values[30:] + levels).reshape(-1, 6), columns=COLUMNS)
    return frame.assign(unit=np.tile(range(units), waves), t=np.repeat(range(waves), units))


def panels(rng, repeats):
    records, none = [], np.zeros((6, 6))
    chain = 0.5 * np.eye(6) + 0.4 * np.diag([1, 1, 0, 1, 0], 1)
    lagged = {(f"{COLUMNS[a]}[t-1]", COLUMNS[b]) for a, b in np.argwhere(chain)}
    for units, waves in ((300, 2), (300, 4), (30, 20)) * repeats:
        plain = panel(rng, units, waves, none)
        still = plain.drop(columns="t")
        labels = still.assign(**{name: np.where(still[name] > 0, "y", "n") for name in COLUMNS})
        cases = {
            "no flag": (still.drop(columns="unit"), {"independent": True}, set()),
            "numbers": (still, {"unit": "unit"}, set()),
            "labels": (labels, {"unit": "unit"}, set()),
        }
        if waves > 2:
            timed = {"unit": "unit", "time": "t"}
            cases["lags"] = plain, timed, set()
            cases["lags, 9 true"] = panel(rng, units, waves, chain), timed, lagged
        for case, (frame, options, truth) in cases.items():
            graph = permbn.learn(frame, **options)
            records.append({"units": units, "waves": waves, "case": case, **tally(graph, truth)})
    return pd.DataFrame(records).groupby(["units", "waves", "case"])[["right", "false"]].mean()


def is_stopped(frame):
    numbers = [name for name, own in frame.select_dtypes("number").items() if own.nunique() > 10]
    try:
        refuse_series(frame, numbers)
    except permbn.InputError:
        return True
    return False


def stops(rng, repeats):
    """The share stopped: of random walks, and of each real table sorted each way by each column."""
    shares = {
        f"4 walks of {rows} rows": [is_stopped(walks(rng, rows, [*"abcd"])) for _ in range(repeats)]
        for rows in (50, 100, 1000)
    }
    for path in sorted(Path(os.environ["PERMBN_DATA"]).glob("*/*.csv.gz")):
        frame = pd.read_csv(path)
        orders = [(name, rising) for name in frame for rising in (True, False)]
        tables = (frame.sort_values(name, ascending=up, kind="stable") for name, up in orders)
        shares[path.name] = [is_stopped(frame), *map(is_stopped, tables)]
    return pd.DataFrame(
        [(sum(own), len(own)) for own in shares.values()], list(shares), ["stopped", "of"]
    )


def main():
    parts = {part.__name__: part for part in (experiments, real, series, panels, stops)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1, help="Seed 0 served to choose the methods.")
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for name in options.parts:
        table = parts[name](np.random.default_rng(options.seed), options.repeats)
        print(name, table.round(2).to_string(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
