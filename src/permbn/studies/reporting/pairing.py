"""Means over repeats, and their differences from a baseline, paired where samples are shared."""

import numpy as np
import pandas as pd
from scipy import special


def per_repeat(rows: pd.DataFrame, by: list[str], measure: str) -> tuple[pd.DataFrame, int]:
    """Each point's mean in each repeat, and how many of these were left out for lacking a cell.

    The cells of a repeat may share rows, so only whole repeats are independent.
    """
    groups = rows.groupby([*by, "repeat"], sort=False)
    # Samples are hashes, so their sum tells one set of them from another.
    units = groups.agg(value=(measure, "mean"), sample=("sample", "sum"), cells=(measure, "size"))
    whole = units["cells"] == units.groupby(by)["cells"].transform("max")
    return units[whole].reset_index(), int((~whole).sum())


def averaged(units: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = units.groupby(by, sort=False)["value"]
    return groups.agg(value="mean", se="sem", repeats="size").reset_index()


def with_interval(table: pd.DataFrame, freedom: pd.Series) -> pd.DataFrame:
    """Add Student's 95% interval, or the normal one where the degrees of freedom are unknown."""
    margin = table["se"] * special.stdtrit(freedom.fillna(np.inf), 0.975)
    return table.assign(low=table["value"] - margin, high=table["value"] + margin)


def differences(
    means: pd.DataFrame, units: pd.DataFrame, by: list[str], key: str, baseline: object
) -> pd.DataFrame:
    """Each point minus the one that has ``baseline`` as its ``key``, and is otherwise the same.

    A pair of points is compared on the repeats whose samples they share, or else by Welch's method.
    """

    def beside(table: pd.DataFrame, on: list[str]) -> pd.DataFrame:
        theirs = table[table[key] == baseline].drop(columns=key).assign(_=0)
        others = table[table[key] != baseline].assign(_=0)
        both = others.merge(theirs, on=["_", *(k for k in on if k != key)], suffixes=("", "_base"))
        return both.assign(value=both["value"] - both["value_base"]).set_index(by)

    apart = beside(means, by)
    ours, theirs = apart["se"] ** 2, apart["se_base"] ** 2
    spread = ours**2 / (apart["repeats"] - 1) + theirs**2 / (apart["repeats_base"] - 1)
    table = apart.assign(se=np.sqrt(ours + theirs), freedom=(ours + theirs) ** 2 / spread)
    table = table[["value", "se", "repeats", "freedom"]].assign(pairing="unpaired")
    if len(units) and len(pairs := beside(units, [*by, "repeat", "sample"])):
        paired = averaged(pairs.reset_index(), by).set_index(by)
        paired = paired.assign(freedom=paired["repeats"] - 1, pairing="paired")
        table = pd.concat([table.drop(paired.index), paired]).reindex(table.index)
    return with_interval(table, table.pop("freedom")).reset_index()
