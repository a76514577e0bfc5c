"""The rows of a classification experiment, as its tasks receive them."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache

import pandas as pd

from permbn.classifiers.table.examples import Examples
from permbn.errors import InputError

STRUCTURES = ("nb", "tan-cmi", "tan-omi-cr", "tan-cr")
VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Problem:
    """Training and test rows, not yet discretised. Equal checksums make equal problems."""

    checksum: str
    train: Examples = field(compare=False)
    test: Examples = field(compare=False)

    @classmethod
    def of(cls, train: Examples, test: Examples) -> "Problem":
        digest = hashlib.sha256()
        for part in (train, test):
            table = pd.concat([part.labels, part.features], axis=1)
            digest.update(json.dumps([len(table), *table.dtypes.astype(str).items()]).encode())
            digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
        return cls(digest.hexdigest(), train, test)

    @classmethod
    def held_out(cls, examples: Examples, share: float, seed: int) -> "Problem":
        """Test on a share of each class."""
        train, test = examples.split(examples.positions(seed) < share)
        if len(test) == 0:
            raise InputError(f"{len(examples)} rows are too few to hold {share:.0%} of them out.")
        return cls.of(train, test)

    def validation(self, seed: int) -> "Problem":
        """A problem within the training rows, on which choices can be made."""
        return Problem.held_out(self.train, VALIDATION_SHARE, seed)


@lru_cache(maxsize=2)
def discretised(problem: Problem) -> tuple[Examples, Examples]:
    """The training and test rows, both cut where the training rows say."""
    train = problem.train.without_empty_features()
    cuts = train.learn_cuts()
    test = Examples(problem.test.features[train.features.columns], problem.test.labels)
    return train.discretised(cuts), test.discretised(cuts)
