"""Rejection rates under the null, distinct statistics, and cost."""

from collections.abc import Sequence

import pandas as pd

from permbn.studies.reporting.estimates import binomial_interval, means


def calibration(
    rows: pd.DataFrame, by: list[str], levels: Sequence[float], confidence: float = 0.95
) -> pd.DataFrame:
    """How often a true null has p <= alpha, for each alpha in ``levels``."""
    nulls = rows[rows["null"]]
    rejected = pd.DataFrame({level: nulls["p_value"] <= level for level in levels})
    groups = rejected.groupby([nulls[column] for column in by], sort=False)
    table = groups.sum().rename_axis(columns="alpha").stack().rename("rejected").reset_index()
    table = table.merge(groups.size().rename("tests").reset_index(), on=by)
    low, high = binomial_interval(table["rejected"], table["tests"], confidence)
    return table.assign(rate=table["rejected"] / table["tests"], low=low, high=high)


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


def cost(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    return means(cost_per_draw(rows, reference), ["test"], ["seconds", "ratio"])
