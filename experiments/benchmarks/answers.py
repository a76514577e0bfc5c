"""A fitted network on held-out rows of real tables: prediction, imputation and log likelihood.

The tables are those of PERMBN_DATA/people, or the CSV files that are named. Each is split into
folds. The graph is learned, and every model fitted, without the fold on which it is measured.

prediction: each number from all the other columns, as the ratio of its root mean squared error to
    that of least squares.
imputation: a fifth of all cells is hidden at random. The graph and the network are learned on the
    table with its gaps, as is scikit-learn's IterativeImputer, which gets labels as indicators.
    Measured are the best guesses: the ratio of errors in numbers, and the labels that are right.
likelihood: the log probability of a row as it was recorded. So a number has the probability of the
    interval that is rounded to it, with that of a spike inside, and all models are comparable.
    The peer is bnlearn's conditional Gaussian network, from tabu search on BIC. It needs RSCRIPT.
"""

import argparse
import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import permbn

HIDDEN = 0.2
#: The points on which our density is integrated over a rounding interval.
POINTS = 32
# For each held-out row: a label's log probability, and a number's mean and standard deviation.
# Tables get a prior of one imaginary row. A stratum too small to fit gets the column's margin.
BNLEARN = """
suppressMessages(library(bnlearn))
all <- read.csv("rows.csv", stringsAsFactors = TRUE)
train <- all[all$held == 0, -1]; test <- all[all$held == 1, -1]
numbers <- names(train)[sapply(train, is.numeric)]
train[numbers] <- lapply(train[numbers], as.double)
dag <- tabu(train); fit <- bn.fit(dag, train); out <- list()
for (name in names(train)) {
  given <- parents(dag, name); labels <- setdiff(given, numbers)
  if (!name %in% numbers) {
    counts <- table(train[c(name, given)]); counts <- counts + 1 / length(counts)
    chances <- prop.table(counts, if (length(given)) seq_along(given) + 1)
    out[[paste0("log.", name)]] <- log(c(chances[data.matrix(test[c(name, given)])]))
    next
  }
  stratum <- if (length(labels)) as.integer(interaction(test[labels])) else rep(1, nrow(test))
  weights <- as.matrix(fit[[name]]$coefficients)[, stratum, drop = FALSE]
  terms <- cbind(1, data.matrix(test[setdiff(given, labels)]))
  mean <- rowSums(terms * t(weights)); sd <- fit[[name]]$sd[stratum]
  lost <- !is.finite(mean) | !is.finite(sd) | sd < 1e-9
  out[[paste0("mean.", name)]] <- ifelse(lost, mean(train[[name]]), mean)
  out[[paste0("sd.", name)]] <- ifelse(lost, sd(train[[name]]), sd)
}
write.csv(out, "out.csv", row.names = FALSE)
"""


def read(path):
    """The table, with Categoricals for labels, so that every fold has the same kinds and levels."""
    frame = pd.read_csv(path).dropna().reset_index(drop=True)
    schema = permbn.Schema.infer(frame)
    dtypes = {name: "category" if own.levels else "Float64" for name, own in schema.items()}
    return frame.astype(dtypes)


def numbers_of(frame):
    return list(frame.select_dtypes("Float64"))


def learn(frame, learner, key, cache):
    if cache and (path := cache / f"{key}.json").exists():
        return permbn.Graph.load(path)
    graph = learner(frame)
    if cache:
        graph.save(path)
    return graph


def squared_errors(network, train, test):
    """By number: the sums of squared errors of the network, and of least squares."""
    known, new = (pd.get_dummies(own, drop_first=True).astype(float) for own in (train, test))
    errors = {}
    for name in numbers_of(train):
        line = LinearRegression().fit(known.drop(columns=name), known[name])
        guesses = network.predict(test, name), line.predict(new.drop(columns=name))
        errors[name] = [((own - new[name]) ** 2).sum() for own in guesses]
    return pd.DataFrame(errors, ["ours", "peer"], dtype=float).T


def imputation(frame, key, cache):
    hidden = pd.DataFrame(
        np.random.default_rng(0).random(frame.shape) < HIDDEN, None, frame.columns
    )
    gappy, numbers = frame.mask(hidden), numbers_of(frame)
    network = permbn.Network.fit(gappy, learn(gappy, permbn.learn, f"{key}-gaps", cache))
    ours = network.impute(gappy, draw=False)
    blocks = {
        name: own.to_frame() if name in numbers else pd.get_dummies(own).iloc[:, 1:]
        for name, own in gappy.items()
    }
    wide = pd.concat(
        {k: v.astype(float).mask(hidden[k], axis=0) for k, v in blocks.items()}, axis=1
    )
    scaled = ((wide - wide.mean()) / wide.std().replace(0, 1)).to_numpy()
    filled = IterativeImputer(random_state=0).fit_transform(scaled)
    peer = pd.DataFrame(filled, columns=wide.columns) * wide.std().replace(0, 1) + wide.mean()
    ratios, right = [], []
    for name, rows in hidden.items():
        truth, theirs = frame[name][rows], peer[name][rows].to_numpy()
        if name in numbers:
            errors = [((own - truth) ** 2).mean() for own in (ours[name][rows], theirs[:, 0])]
            ratios.append(np.sqrt(errors[0] / errors[1]))
        else:
            codes = np.column_stack([1 - theirs.sum(axis=1), theirs]).argmax(axis=1)
            right.append([(ours[name][rows] == truth).mean(), (codes == truth.cat.codes).mean()])
    return ratios, right


def units_of(frame):
    """For each number, the least step between two of its values."""
    return {name: np.diff(np.unique(frame[name].astype(float))).min() for name in numbers_of(frame)}


def our_logs(network, test, units):
    codes, numbers = network.schema.encode(test)
    columns = [numbers.get(name, codes[at]) for at, name in enumerate(network.names)]
    total = np.zeros(len(test))
    for at, (name, node) in enumerate(zip(network.names, network.nodes, strict=True)):
        *parents, own = (columns[member] for member in network.dag.family(at))
        if name not in units:
            total += node.log_density([*parents, own])
            continue
        steps = ((np.arange(POINTS) + 0.5) / POINTS - 0.5) * units[name]
        logs = [node.log_density([*parents, own + step]) for step in steps]
        logs = special.logsumexp(logs, axis=0) + np.log(units[name] / POINTS)
        if node.spike:
            at_spike = np.logaddexp(logs, node.log_density([*parents, own]))
            logs = np.where(own == node.spike[0], at_spike, logs)
        total += logs
    return total


def bnlearn_logs(train, test, units):
    rows = pd.concat([train, test])
    plain = {
        f"v{at}": own if name in units else "l" + own.cat.codes.astype(str)
        for at, (name, own) in enumerate(rows.items())
    }
    with tempfile.TemporaryDirectory() as folder:
        held = np.arange(len(rows)) >= len(train)
        pd.DataFrame({"held": held * 1, **plain}).to_csv(f"{folder}/rows.csv", index=False)
        Path(folder, "fit.R").write_text(BNLEARN)
        subprocess.run([os.environ["RSCRIPT"], "fit.R"], cwd=folder, check=True)
        out = pd.read_csv(f"{folder}/out.csv")
    total = out.filter(regex="^log").sum(axis=1).to_numpy(copy=True)
    for at, name in enumerate(test):
        if name in units:
            away = abs(test[name].to_numpy(float) - out[f"mean.v{at}"].to_numpy())
            near, far = (
                stats.norm.logsf(away + side * units[name] / 2, scale=out[f"sd.v{at}"])
                for side in (-1, 1)
            )
            total += near + np.log(-np.expm1(far - near))
    return total


def measure(path, arguments):
    frame, name = read(path), path.name.removesuffix(".gz").removesuffix(".csv")
    units, errors, logs = units_of(frame), 0, []
    splits = KFold(arguments.folds, shuffle=True, random_state=0).split(frame)
    for fold, (known, held) in enumerate(splits):
        train, test, key = (
            frame.iloc[known],
            frame.iloc[held],
            f"{name}-{fold}-of-{arguments.folds}",
        )
        network = permbn.Network.fit(train, learn(train, permbn.learn, key, arguments.cache))
        errors += squared_errors(network, train, test)
        on_pc = permbn.Network.fit(train, learn(train, permbn.pc, f"{key}-pc", arguments.cache))
        own = {
            "ours": our_logs(network, test, units),
            "ours on PC's graph": our_logs(on_pc, test, units),
        }
        if "RSCRIPT" in os.environ:
            own["bnlearn"] = bnlearn_logs(train, test, units)
        logs.append(pd.DataFrame(own))
    logs, predicted = pd.concat(logs), np.sqrt(errors["ours"] / errors["peer"])
    imputed, right = imputation(frame, name, arguments.cache)
    gains = logs.drop(columns="ours").rsub(logs["ours"], axis=0)
    spikes = sum(getattr(node, "spike", None) is not None for node in network.nodes)
    print(
        f"{name}: {len(frame):,} rows, {len(units)} numbers, {spikes} with a spike\n"
        f"  prediction  {predicted.mean():.3f} ({predicted.max():.3f} in {predicted.idxmax()})\n"
        f"  imputation  {np.mean(imputed):.3f}; labels right "
        + "{:.1%} against {:.1%}".format(*np.mean(right or [[np.nan] * 2], axis=0))
        + f"\n  likelihood  {logs['ours'].mean():.2f}"
        + "".join(
            f"\n    {own.mean():+.2f} +- {own.sem():.2f} (median {own.median():+.2f}) over {k}"
            for k, own in gains.items()
        ),
        flush=True,
    )
    return predicted.tolist(), imputed, right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="a folder in which learned graphs are kept")
    arguments, began = parser.parse_args(), time.process_time()
    tables = arguments.tables or sorted(Path(os.environ["PERMBN_DATA"], "people").glob("*.csv.gz"))
    parts = zip(*(measure(path, arguments) for path in tables), strict=True)
    predicted, imputed, right = (np.array([own for part in each for own in part]) for each in parts)
    for task, ratios in (("prediction", predicted), ("imputation", imputed)):
        print(
            f"{task}: mean ratio {ratios.mean():.3f}, ahead in {sum(ratios < 1)} of {len(ratios)}"
        )
    print("labels imputed right: {:.1%} against {:.1%}".format(*right.mean(axis=0)))
    print(f"{time.process_time() - began:.0f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
