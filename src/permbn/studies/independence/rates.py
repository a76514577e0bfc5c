"""What the p-values say of a test: its rejection rates, distinct statistics, cost and AUC.

The AUC, the area under the ROC curve, is how often a true null has a larger p than a false one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.numerics.arrays import Floats
from permbn.studies.reporting.estimates import Estimate, binomial, means, sign_flips, upper_p

Flags = NDArray[np.bool_]
_CASE = ["domain", "structure", "draw", "n", "sample", "kind", "null"]


def placements(scores: Floats, rivals: Floats, null: Flags) -> Floats:
    """For each case, the share of the other class's ``rivals`` that it is rightly ordered with.

    Ties count half. With ``rivals`` the same as ``scores``, either class's mean is the AUC.
    """
    shares = np.empty(len(scores))
    shares[null] = _share_below(scores[null], rivals[~null])
    shares[~null] = 1 - _share_below(scores[~null], rivals[null])
    return shares


def auc_per_draw(scores: Floats, null: Flags, draws: NDArray[np.int64]) -> Floats:
    """Values whose mean is the AUC and whose standard error is its own, to first order.

    These are DeLong's components, summed within each draw of the parameters.
    """
    if null.all() or not null.any():
        return np.array([np.nan])
    shares = placements(scores, scores, null)
    auc = shares[null].mean()
    sums = pd.Series((shares - auc) * _class_weights(null)).groupby(draws).sum()
    return np.asarray(auc + len(sums) * sums)


def swap_terms(first: Floats, second: Floats, null: Flags) -> Floats:
    """Terms that sum to AUC(first) - AUC(second), where swapping a case's scores negates its term.

    A pair of cases with signs s and t adds (s + t)/2 times one constant and (s - t)/2 times
    another, so the difference is linear in the signs, and no round needs to sort.
    """
    lead = sum(
        placements(first, rivals, null) - placements(second, rivals, null)
        for rivals in (first, second)
    )
    return np.asarray(lead * _class_weights(null) / 2)


def by_draw(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each group and draw, a value of `auc_per_draw`."""
    parts = []
    for key, group in rows.groupby(by, sort=False):
        scores, null, draws = (group[name].to_numpy() for name in ("log_p", "null", "draw"))
        values = zip(np.unique(draws), auc_per_draw(scores, null, draws), strict=False)
        parts += [(*key, *pair) for pair in values]
    return pd.DataFrame(parts, columns=[*by, "draw", "auc"])


def auc_by(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each group's ``auc``, and its standard error ``auc_se`` over the parameter draws."""
    return means(by_draw(rows, by), by, ["auc"]).drop(columns="repeats")


def common_cases(rows: pd.DataFrame) -> pd.DataFrame:
    """Each test's ``log_p`` in a column, on the cases that all of them answered."""
    wide = rows.pivot(index=_CASE, columns="test", values="log_p").dropna()
    return wide[rows["test"].unique()]


def aucs(cases: pd.DataFrame) -> pd.DataFrame:
    """Each test's `auc_per_draw`. The difference of two columns is paired by draw."""
    null, draws = (cases.index.get_level_values(key).to_numpy() for key in ("null", "draw"))
    return pd.DataFrame({k: auc_per_draw(own.to_numpy(), null, draws) for k, own in cases.items()})


def table1(cases: pd.DataFrame, baseline: str, rounds: int, seed: int) -> pd.DataFrame:
    """Each AUC, and the baseline's lead over it with two intervals."""
    per_draw, null, records = aucs(cases), cases.index.get_level_values("null").to_numpy(), []
    terms = [swap_terms(cases[baseline].to_numpy(), scores, null) for scores in cases.to_numpy().T]
    for test, leads in zip(cases, sign_flips(np.column_stack(terms), rounds, seed).T, strict=True):
        auc, lead = Estimate.of(per_draw[test]), Estimate.of(per_draw[baseline] - per_draw[test])
        low, high = lead.mean - np.quantile(leads, [0.975, 0.025])
        records.append(
            {"test": test, "auc": auc.mean, "auc_low": auc.low, "auc_high": auc.high}
            | {"lead": lead.mean, "permutation_low": low, "permutation_high": high}
            | {"p_value": upper_p(np.abs(leads), abs(lead.mean))}
            | {"draws_low": lead.low, "draws_high": lead.high}
        )
    return pd.DataFrame(records)


def _share_below(values: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(ranks / (2 * len(ordered)))


def _class_weights(null: Flags) -> Floats:
    return np.asarray(1 / np.where(null, null.sum(), (~null).sum()))


def calibration(
    rows: pd.DataFrame, by: list[str], levels: Sequence[float], confidence: float = 0.95
) -> pd.DataFrame:
    """How often a true null has p <= alpha, for each alpha in ``levels``."""
    records = []
    for key, p_values in rows[rows["null"]].groupby(by, sort=False)["p_value"]:
        hits = np.searchsorted(np.sort(p_values), levels, "right")
        records += [(*key, *pair, len(p_values)) for pair in zip(levels, hits, strict=True)]
    table = pd.DataFrame(records, columns=[*by, "alpha", "rejected", "tests"])
    return table.join(binomial(table["rejected"], table["tests"], confidence))


def distinct(rows: pd.DataFrame) -> pd.DataFrame:
    """Per draw, domain and size, the ``percent`` of permuted statistics that are distinct."""
    rows = rows.reindex(columns=["domain", "n", "draw", "distinct_share"]).dropna()
    shares = rows.groupby(["domain", "n", "draw"], sort=False)["distinct_share"].mean()
    return (100 * shares).rename("percent").reset_index()


def cost_per_draw(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Per test and draw, the mean CPU ``seconds`` and their ``ratio`` to the reference test's."""
    costs = rows.groupby(["test", "draw"], sort=False)["seconds"].mean().reset_index()
    unit = costs[costs["test"] == reference].set_index("draw")["seconds"]
    return costs.assign(ratio=costs["seconds"] / costs["draw"].map(unit))
