import pandas as pd
import pytest

from permbn.studies.benchmark import scores


def rows_of(*lines):
    rows = pd.DataFrame(lines, columns=["network", "repeat", "method", "extra", "missing"])
    errors = rows["extra"] + rows["missing"]
    return scores.measured(rows.assign(errors=errors, group="g", n=9, true_edges=20, skipped=None))


def test_differences_are_paired_within_repeats():
    rows = rows_of(
        ("x", 0, "a", 0, 1), ("x", 1, "a", 0, 11), ("x", 1, "b", 2, 11), ("x", 0, "b", 4, 1)
    )
    b = scores.paired_means(rows, "network", "a", ["errors"]).iloc[1]
    assert b[["errors", "errors_se"]].tolist() == pytest.approx([9, 4])
    assert b[["errors_difference", "errors_difference_se"]].tolist() == pytest.approx([3, 1])


def test_a_sum_needs_every_network_and_pools_its_edges():
    rows = rows_of(
        ("x", 0, "a", 0, 18), ("y", 0, "a", 10, 12), ("x", 1, "a", 0, 0), ("x", 0, "b", 0, 0)
    )
    (total,) = scores.group_totals(rows).itertuples()
    assert (total.method, total.errors, total.precision, total.recall) == ("a", 40, 0.5, 0.25)
    assert pd.isna(total.log_likelihood)


def test_bands_pool_their_bins_by_group_and_in_all():
    def row(group, confirmed):
        pairs = [0, 0, 0, 0, 10, 10, 0, 0, 10, 10]
        promised = [0, 0, 0, 0, 5, 6, 0, 0, 9, 10]
        return group, "a", pairs, promised, [0, 0, 0, 0, 1, *confirmed]

    lines = [row("g", [2, 0, 0, 8, 10]), ("g", "b", None, None, None), row("h", [0, 0, 0, 0, 8])]
    rows = pd.DataFrame(lines, columns=["group", "method", "pairs", "promised", "confirmed"])
    bands = scores.promise_bands(scores.promise_bins(rows)).set_index(["probability", "group"])
    shares = bands[["pairs", "promised_share", "true_share"]]
    assert shares.loc["0.5 to 0.9", "g"].tolist() == [20, 0.75, 0.5]
    assert shares.loc["above 0.9", scores.ALL].tolist() == [20, 1, 0.9]
