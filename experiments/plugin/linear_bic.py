"""A score of your own for the posterior learner: BIC for numbers. learner/bic.yaml names it."""

from dataclasses import dataclass

import numpy as np

import permbn


@dataclass(frozen=True)
class LinearBIC(permbn.Score):
    """For linear effects and normal noise. A ``penalty`` above 1 asks more of each parent."""

    penalty: float = 1.0

    def __call__(self, child, parents):
        x, n = np.column_stack([np.ones(len(child)), parents]), len(child)
        errors = child - x @ np.linalg.lstsq(x, child, rcond=None)[0]
        return -(n * np.log(errors.var()) + self.penalty * x.shape[1] * np.log(n)) / 2
