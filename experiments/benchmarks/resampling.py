"""How often PC joins independent columns in resamples drawn with and without replacement.

Every edge here is false. Run it with: python experiments/benchmarks/resampling.py
"""

from collections import Counter
from math import comb

import numpy as np
import pandas as pd

import permbn

COLUMNS, LEVELS, DATA_SETS, RESAMPLES = 10, 3, 30, 40
PAIRS = comb(COLUMNS, 2)


def with_replacement(frame, rng):
    draws = (frame.iloc[rng.integers(0, len(frame), len(frame))] for _ in range(RESAMPLES))
    counts = Counter(edge for draw in draws for edge in permbn.pc(draw, orient=False).skeleton)
    return np.array(list(counts.values())) / RESAMPLES


def without_replacement(frame, rng):
    seed = int(rng.integers(2**32))
    return permbn.bootstrap(frame, resamples=RESAMPLES, seed=seed, orient=False)["frequency"]


def all_rows(frame, rng):
    return np.ones(len(permbn.pc(frame, orient=False).skeleton))


def main():
    rng = np.random.default_rng(0)
    records = []
    for rows in (200, 1000):
        for _ in range(DATA_SETS):
            frame = pd.DataFrame(rng.integers(0, LEVELS, (rows, COLUMNS)))
            for scheme in (all_rows, with_replacement, without_replacement):
                shares = scheme(frame, rng)
                records.append((rows, scheme.__name__, shares.sum(), (shares >= 0.5).sum()))
    table = pd.DataFrame(records, columns=["rows", "scheme", "per graph", "in half or more"])
    print(f"False edges among {PAIRS} pairs, over {DATA_SETS} data sets:")
    print(table.groupby(["rows", "scheme"]).agg(["mean", "sem"]).round(2))


if __name__ == "__main__":
    main()
