"""Taking turns between drawing graphs and drawing the missing cells.

A stage samples graphs on one completed table. A table with gaps is completed several times over,
as in multiple imputation, and each of those imputations has its own chains and stages.
"""

import math
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from permbn.data.encoding import MISSING
from permbn.learners.posterior.doubt import credibility
from permbn.learners.posterior.imputer.table import ImputedTable
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.sampler.chains import Chains
from permbn.learners.posterior.sampler.families import Families
from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.learners.posterior.score.base import Estimator, Scorer
from permbn.learners.posterior.score.custom import CustomScorer, ScoreFunction
from permbn.learners.posterior.score.labels import LabelScorer
from permbn.learners.posterior.score.mixed import MixedScore
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.threads import Map

CHAINS = 8
#: The first temperature is the number of rows divided by this. Chains move freely at it.
ROWS_PER_DEGREE = 5
#: Up to this many nodes every pair of parents is scored, so that two which only act together,
#: as in exclusive or, are found.
ALL_PAIRS = 20
#: Fewer stages are enough if no column lacks more than this share of its cells.
FEW_GAPS = 0.05
#: The most rehearsals for each counted round fall between these, as the rows grow. A short table
#: leaves many families likely, and they are quick to fit.
REHEARSALS, REHEARSAL_ROWS = (8, 2), (300, 1_000)
#: The graphs that a result keeps, for effects to average over.
MAX_KEPT = 100


class Stage(NamedTuple):
    """Rounds that cool, then rounds that count. Each parent costs ``penalty`` more nats a row."""

    hottest: float
    cooling: int
    counting: int
    penalty: float = 0


class Sample(NamedTuple):
    """The graphs that were drawn, in units that are independent: imputations, or else chains.

    Attributes:
        counts: ``[unit, tail, head]``, over the ``graphs`` of each unit.
        kept: some of the graphs, as ``[graph, node, slot]`` of parents.
        arrows: ``[tail, head]``, the probability that the data shows that arrow.
        misfit: the probability that the model does not fit the table.
    """

    counts: Ints
    graphs: int
    kept: Codes
    arrows: Floats
    misfit: float


class Stages:
    """The plan of one search.

    Attributes:
        rounds: how many rounds `run` takes.
    """

    def __init__(
        self,
        problem: Problem,
        effort: float,
        seed: int,
        map_: Map,
        score: ScoreFunction | None = None,
    ) -> None:
        self._custom = score
        self._problem, self._map, self._rng = problem, map_, np.random.default_rng(seed)
        scale, hottest = math.sqrt(effort), max(problem.codes.shape[1] / ROWS_PER_DEGREE, 1)
        self._imputations, self._chains = 1, max(2, round(CHAINS * scale))
        # A round that draws an estimate may only correct it, so the lists grow half as fast.
        cooling = 30 if score is None and (problem.numbers or problem.ordered) else 15
        self._stages = [Stage(hottest, math.ceil(cooling * scale), math.ceil(3 * scale))]
        shares = (problem.codes == MISSING).mean(axis=1)
        self._score: Scorer | Estimator | None = None
        if gaps := shares.max():
            # Chains that share an imputation share its random errors. Regressions make one costly.
            self._chains = 4 if problem.numbers or problem.ordered else 2
            self._imputations = max(2, round(CHAINS * scale / self._chains))
            # A poor imputation causes false edges, under which the next would be as poor. So the
            # first stages keep only strong edges, and are not counted.
            penalties, counted = ((0.06, 0.03, 0.01), 4) if gaps > FEW_GAPS else ((0.02,), 2)
            early = [Stage(hottest, math.ceil(6 * scale), 0, penalty) for penalty in penalties]
            self._stages = early + [Stage(hottest**0.5, 6, 1)] * math.ceil(counted * scale)
        self.rounds = self._imputations * sum(own.cooling + own.counting for own in self._stages)

    def run(self, after_round: Callable[[], None]) -> Sample:
        runs = [self._run_stages(after_round) for _ in range(self._imputations)]
        if len(runs) == 1:
            return runs[0]
        return Sample(
            counts=np.array([run.counts.sum(axis=0) for run in runs], np.int32),
            graphs=runs[0].graphs * self._chains,
            kept=np.vstack([run.kept for run in runs]),
            arrows=np.mean([run.arrows for run in runs], axis=0),
            misfit=fmean(run.misfit for run in runs),
        )

    def _run_stages(self, after_round: Callable[[], None]) -> Sample:
        problem = self._problem
        table = ImputedTable(problem, self._rng, self._map)
        chains = Chains(self._chains, problem.before, problem.banned, self._rng, self._map)
        children, parents = self._first_families()
        rehearsals = round(np.interp(problem.codes.shape[1], REHEARSAL_ROWS, REHEARSALS))
        for number, (hottest, cooling, counting, penalty) in enumerate(self._stages, 1):
            priors = problem.priors - penalty * problem.codes.shape[1]
            priors[[*problem.intervened.keys() - table.intervened.keys()]] = -np.inf
            if penalty:  # A poor imputation would also look like a shift between data sets.
                priors[:, len(problem.names) :] = -np.inf
            families = Families(
                self._renew_score(table, priors), priors, children, parents, self._map
            )
            for _ in chains.rounds(families, hottest, cooling, rehearsals * counting, counting):
                after_round()
            if number < len(self._stages):
                children, parents, *_ = families.listed.take(np.unique(chains.last))
                table.redraw(families.listed.parents[chains.last[0]])
        kept = np.array(chains.kept[:: math.ceil(len(chains.kept) * self._imputations / MAX_KEPT)])
        arrows = chains.counts[:, 1].mean(axis=0) / chains.graphs
        shares, misfit = credibility(table, kept, problem) if arrows.any() else (1, 0)
        counts = chains.counts.sum(axis=1, dtype=np.int32)
        return Sample(counts, chains.graphs, kept, arrows * shares, misfit)

    def _renew_score(self, table: ImputedTable, priors: Floats) -> Scorer | Estimator:
        if self._custom is not None:
            self._score = CustomScorer(self._custom, table.to_frame(), table.intervened, priors)
        elif table.numbers or table.ordered:
            self._score = MixedScore(table.features, priors, self._score, self._map)
        else:
            self._score = LabelScorer(table.codes, table.intervened)
        return self._score

    def _first_families(self) -> tuple[Ints, Codes]:
        """Each node's required parents, and in a small table each single parent."""
        nodes, columns = len(self._problem.codes), len(self._problem.names)
        possible = np.isfinite(self._problem.priors[:, :columns]) & (nodes <= ALL_PAIRS)
        numeric = np.isin(np.arange(nodes), [*self._problem.numbers]) & (self._custom is None)
        possible &= ~(numeric[:, None] & numeric[:columns])  # Their effects only add up.
        families = [(child, [parent]) for child, parent in np.argwhere(possible)]
        for child, row in enumerate(self._problem.required_parents):
            families += [(child, np.flatnonzero(row).tolist())] if row.any() else []
        parents = [[*own, *[nodes] * (MAX_PARENTS - len(own))] for _, own in families]
        children = np.array([child for child, _ in families], np.int32)
        return children, np.array(parents, np.int16).reshape(-1, MAX_PARENTS)
