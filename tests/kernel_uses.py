"""Run each task on tables of every kind, and write down how it calls its kernels.

python tests/kernel_uses.py [FILE]
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import permbn
from permbn.numerics import compiled, signatures


def tables():
    rng = np.random.default_rng(0)
    a, b, c, d = rng.normal(size=(4, 150))
    labels = permbn.sample("survey", 150)
    numbers = pd.DataFrame({"a": a, "b": a + b**3, "c": np.exp(a + c), "d": (d + b).clip(0)})
    grades = pd.qcut(a + d, 4, labels=[*"wxyz"])
    mixed = numbers.assign(grade=grades, sign=b + c > 0, age=labels["A"], lone=rng.random(150))
    for table in (labels, numbers, mixed):
        yield table
        yield table.mask(rng.random(table.shape) < 0.05)


def by_tests(own):
    for table in own:
        permbn.pc(table)
        permbn.pc([table[:75], table[75:]])


def ask():
    asia = permbn.Network.load("asia")
    asia.query("lung", given={"dysp": "yes"})
    rows = permbn.sample(asia, 50)
    permbn.Network.fit(rows.mask(np.eye(*rows.shape, dtype=bool)), asia).log_likelihood(rows)
    permbn.Network.load("munin1").query("R_MEDD2_AMP_WD", given={"R_APB_FORCE": "5"})


def classify():
    rows = permbn.sample("survey", 150)
    for structure in ("tan-cmi", "tan-cr"):
        permbn.BNClassifier(structure=structure, iterations=2).fit(rows, "T").predict(rows)


TASKS = {
    "posterior": lambda: [permbn.posterior(own, effort=0.1) for own in tables()],
    "tests of labels": lambda: by_tests([*tables()][:2]),
    "tests of numbers": lambda: by_tests(tables()),
    "shuffles": lambda: permbn.ci_test(next(tables()), "A", "E", test="PGF"),
    "ask": ask,
    "classify": classify,
}


def forms_of(task):
    """The slowest to compile first, by the size of their code."""
    used, call = set(), compiled._Kernel.__call__

    def spy(kernel, *arguments, **keywords):
        used.add(kernel)
        return call(kernel, *arguments, **keywords)

    compiled._Kernel.__call__ = spy
    task()
    compiled._Kernel.__call__ = call
    seen = {
        (f"{own.__module__}:{own.__name__}", types): own
        for own in used
        for types in own.dispatcher.signatures
    }
    sizes = {key: own.dispatcher._cache._file(key[1]).stat().st_size for key, own in seen.items()}
    order = sorted(seen, key=sizes.get, reverse=True)
    return [[name, [*map(signatures.spelt, types)]] for name, types in order]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    lines = {name: ",\n".join(map(json.dumps, forms_of(task))) for name, task in TASKS.items()}
    text = ",\n".join(f'"{name}": [\n{own}\n]' for name, own in lines.items())
    Path(sys.argv[1] if sys.argv[1:] else signatures.FILE).write_text(f"{{\n{text}\n}}\n")
