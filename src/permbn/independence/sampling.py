"""The permuted statistics themselves, for studying the null distribution."""

import numpy as np
from numpy.typing import NDArray

from permbn.independence.kernels.counting import Floats
from permbn.independence.kernels.procedures import new_workspace
from permbn.independence.kernels.samplers import sample_null
from permbn.independence.kernels.statistics import observe
from permbn.independence.permutation import Permutation
from permbn.independence.tables import to_cells
from permbn.seeds import derive_seed


def null_statistics(
    tables: NDArray[np.int64], *, statistic: str = "g", permutations: int = 5000, seed: int = 0
) -> Floats:
    """Statistics of tables drawn with the margins of ``tables[stratum, x, y]``."""
    procedure = Permutation(statistic=statistic, permutations=permutations).procedure()
    work = new_workspace(procedure, int(tables.sum()), max(tables.shape[1:]))
    margins = work.tally.margins[: observe(to_cells(tables), procedure.pearson, work.tally).length]
    draws = np.empty(permutations)
    sample_null(margins, procedure.pearson, work.sampler, np.uint64(derive_seed(int(seed))), draws)
    return draws
