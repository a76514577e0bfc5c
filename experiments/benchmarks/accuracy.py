"""Skeleton errors of permbn's default PC and its peers, summed over four networks.

python experiments/benchmarks/accuracy.py [REPEATS]
"""

import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
import peers

OURS = "permbn, no merging"
RIVALS = ("causal-learn PC", "bnlearn PC")
LEARNERS: dict[str, tuple[str, peers.Learner]] = {
    OURS: ("permbn", partial(peers.with_permbn, merge_copies=False)),
    "permbn, merging": ("permbn", peers.with_permbn),
    "causal-learn PC": ("causal-learn", peers.with_causal_learn),
    "bnlearn PC": ("bnlearn", peers.with_bnlearn),
    "bnlearn tabu": ("bnlearn", partial(peers.with_bnlearn, method="tabu")),
}


def measure(folder: Path, repeats: int) -> pd.DataFrame:
    rows = []
    for network, n, repeat in product(peers.NETWORKS, peers.SIZES, range(repeats)):
        path = peers.write_sample(folder, network, n, repeat)
        for name, (package, learn) in LEARNERS.items():
            if peers.version(package):
                extra, missing = peers.count_errors(learn(path)[1], network)
                rows.append((n, name, repeat, extra, missing, extra + missing))
    columns = ["n", "learner", "repeat", "extra", "missing", "errors"]
    return pd.DataFrame(rows, columns=columns).groupby(columns[:3], sort=False).sum()


def summarise(totals: pd.DataFrame) -> pd.DataFrame:
    """Means, and each learner's difference from ours with its paired standard error."""
    means = totals.groupby("learner", sort=False).mean()
    gaps = totals.sub(totals.loc[OURS], level="repeat").groupby("learner", sort=False)
    paired = gaps.mean().map("{:+.1f}".format) + " ± " + gaps.sem().map("{:.1f}".format)
    return means.join(paired.add_suffix(" - ours"))


def main(repeats: int = 10) -> None:
    print(peers.describe_peers(["permbn", "bnlearn", "causal-learn"]))
    with tempfile.TemporaryDirectory() as folder:
        totals = measure(Path(folder), repeats)
    for n in peers.SIZES:
        table = summarise(totals.xs(n))
        print(f"\nn = {n}\n{table.to_string(float_format='{:.1f}'.format)}")
        best = table.errors.reindex(RIVALS).min()
        print(f"Errors against the better PC: {table.errors[OURS] / best - 1:+.1%} (target: +5%)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
