"""An experiment that lives outside the package, as a user's would."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import toy_tasks

from permbn.errors import require_integer
from permbn.numerics.seeds import derive_seed
from permbn.runner.study import Input, Study, Task
from permbn.studies import load_tests


@dataclass(kw_only=True)
class Toy(Study):
    sizes: list[int]
    repeats: int
    factor: float
    source: str
    pause: float
    tests: list[str] | None
    test: dict[str, Any]

    def plan(self):
        require_integer("repeats", self.repeats, 1)
        shared = Task(toy_tasks.offset, {}, {"seed": self.seed})
        source = Input("source", f"sum-{self.source}", self.source)
        common = {"factor": self.factor, "shared": shared, "source": source, "pause": self.pause}
        for repeat, size in product(range(self.repeats), self.sizes):
            cell = {"size": size, "repeat": repeat}
            seed = derive_seed(self.seed, size, repeat)
            yield Task(toy_tasks.draw, cell, {**cell, "seed": seed, **common}, batch=repeat)
        for label, test in load_tests(self.tests or [], self.test).items():
            yield Task(toy_tasks.ask, {"size": 0, "test": label}, {"test": test})

    def present(self, rows, folder):
        (folder / "tables").mkdir()
        self.summarise(rows).to_csv(folder / "tables" / "means.csv", index=False)
        (folder / "report.md").write_text(f"# Toy\n\n{len(rows)} rows\n")
        return f"{len(rows)} rows"

    def summarise(self, rows):
        return rows.groupby("size")["value"].agg(value="mean", se="sem").reset_index()
