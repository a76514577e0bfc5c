"""The posterior learner as a class, and as a function."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from permbn.data.dataset import EVERY_KIND, Data, Dataset
from permbn.data.schema import Declared
from permbn.errors import InputError, listed, require_number
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.graphs.pairs import Pair, named_pairs
from permbn.learners.base import Learner
from permbn.learners.learning import GraphWarning, run_learner
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.learners.posterior.score.custom import ScoreFunction
from permbn.learners.posterior.stages import Sample, Stages
from permbn.learners.posterior.suspects import find_suspects
from permbn.learners.stranded import stranded_in_draws
from permbn.numerics.arrays import Codes
from permbn.rows.rows import RowOptions, Rows
from permbn.writing.progress import progress

MAX_EFFORT = 1_000
#: An edge is an arrow if that has over this share of its probability: twice the other two marks.
CLEAR_LEAD = 2 / 3
MISFIT = (
    "The graph leaves some dependence unexplained, as is usual in real tables. So a direction is "
    "shown only where a strong pattern of dependence supports it."
)


@dataclass(frozen=True, kw_only=True)
class Posterior(Learner):
    """The learner that averages over graphs, and keeps the edges more probable than a half.

    It takes labels, ordered labels and numbers, and cells may be missing. Pass it to `learn` or
    `bootstrap`, or call `posterior`, which describes the graph that it gives.

    Attributes:
        effort: multiplies the sampling, and so the time. It is above 0 and at most 1,000. Raise
            it if the chains disagree.
        hidden: allow hidden common causes, as `posterior` describes.
        score: a `Score`, or a function like its method, in place of the built-in score.
        merge_copies: let one of several equivalent columns stand for all. See `Learner`.

    References:
        Friedman and Koller (2003). Being Bayesian about network structure. Machine Learning 50.

    Example:
        >>> from permbn import learn, sample
        >>> graph = learn(sample("asia", 1000), Posterior(effort=2))
        >>> ("either", "xray") in graph.skeleton
        True
    """

    kinds = EVERY_KIND
    tames = keeps_computed = uses_targets = finds_stranded = True

    effort: float = 1
    hidden: bool = False
    score: ScoreFunction | None = None

    def __post_init__(self) -> None:
        require_number("effort", self.effort)
        if self.effort > MAX_EFFORT:
            raise InputError(f"effort is {self.effort:g}; the limit is {MAX_EFFORT:,}.")
        if not (self.score is None or callable(self.score)) or isinstance(self.score, type):
            raise InputError(
                f"score must be a function or an instance of permbn.Score, not {self.score!r}."
            )

    def learn(self, data: Dataset, knowledge: Knowledge, seed: int) -> Graph:
        return self.learn_all([data], knowledge, seed, 1)

    def learn_all(
        self, datasets: Sequence[Dataset], knowledge: Knowledge, seed: int, jobs: int
    ) -> Graph:
        problem = Problem.of(datasets, knowledge)
        with ThreadPoolExecutor(jobs) as threads:
            map_ = threads.map if jobs > 1 else map
            stages = Stages(problem, self.effort, seed, map_, self.score)
            with progress(stages.rounds, "rounds of sampling", quiet=2) as advance:
                sample = stages.run(advance)
        graph = _summarise(problem, sample)
        graph = replace(graph, stranded=stranded_in_draws(graph))
        if self.hidden:
            from permbn.learners.posterior.hidden import allow_hidden  # It imports the tests.

            graph = allow_hidden(graph, problem, sample, knowledge, jobs)
        else:
            graph = replace(graph, confounded=find_suspects(problem, sample))
        parents = sample.counts.sum(axis=(0, 1)) / (sample.graphs * len(sample.counts))
        if full := [problem.names[node] for node in np.flatnonzero(parents > MAX_PARENTS - 0.5)]:
            warnings.warn(
                f"{listed(full)} reached the limit of {MAX_PARENTS} parents, so a further parent "
                "would be missed or shown as a child.",
                stacklevel=4,
            )
        if graph.unsettled:
            warnings.warn(
                f"The chains disagree on {len(graph.unsettled):,} pair(s), listed in "
                f"graph.unsettled. effort={4 * self.effort:g} samples four times as much.",
                GraphWarning,
                stacklevel=4,
            )
        return graph


def posterior(
    data: Data,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    jobs: int = 1,
    *,
    effort: float = 1,
    hidden: bool = False,
    merge_copies: bool = True,
    kinds: Declared = None,
    **rows: Unpack[RowOptions],
) -> Graph:
    """Learn a graph, and every edge's probability, by averaging over graphs.

    Markov chains over orders of the columns draw graphs from the posterior, and an edge's
    probability is the share of those graphs that have it. Columns may hold labels, ordered labels
    or numbers. The result depends neither on ``jobs`` nor on the order of rows and columns.

    Args:
        data: a frame, or a list of frames that share a structure. Cells may be missing.
        knowledge: edges and arrows that are required or forbidden, and tiers.
        seed: seeds the chains, and the drawing of missing cells.
        jobs: threads, or -1 for one per core.
        effort: multiplies the sampling, and so the time. It is above 0 and at most 1,000. Raise
            it if the chains disagree.
        hidden: allow hidden common causes. Each end of an edge then has a mark, as for `fci`, and
            ``graph.mark_probabilities`` says how sure it is.
        merge_copies: let one of several equivalent columns stand for all. See `Learner`.
        kinds: as for `learn`.
        rows: the keywords of `learn` that describe the rows: ``condition``, ``targets``, ``time``,
            ``lags``, ``unit``, ``independent`` and ``keep_rows``.

    Returns:
        The edges whose probability exceeds a half. One is an arrow if that direction has over two
        thirds of its probability. ``graph.probabilities`` has every pair, and ``graph.unsettled``
        those on which the chains disagree. Without ``hidden``, ``graph.confounded`` names the pairs
        that show the signature of a hidden common cause.

    References:
        Friedman and Koller (2003). Being Bayesian about network structure. Machine Learning 50.

    Example:
        >>> from permbn import sample
        >>> posterior(sample("asia", 1000)).edge_probabilities["either", "xray"] > 0.9
        True
    """
    learner = Posterior(effort=effort, hidden=hidden, merge_copies=merge_copies)
    return run_learner(learner, data, knowledge, seed, jobs, kinds, Rows(**rows))


def _summarise(problem: Problem, sample: Sample) -> Graph:
    names, graphs = problem.names, sample.graphs
    columns = slice(len(names))
    counts, arrow = sample.counts[:, columns, columns], sample.arrows[columns, columns]
    by_chain = counts + counts.transpose(0, 2, 1)
    edge = by_chain.sum(axis=0) / (graphs * len(counts))
    directed = (edge > 0.5) & (arrow > CLEAR_LEAD * edge)
    # A pair is unsettled if the sampling error is large, and could move it across a half.
    error = by_chain.std(axis=0, ddof=1) / graphs / len(counts) ** 0.5
    unsettled = (error > 0.1) & (abs(edge - 0.5) < 2 * error)
    apart = frozenset(named_pairs(names, problem.apart & (edge <= 0.5)))
    return Graph(
        nodes=names,
        directed=frozenset((names[a], names[b]) for a, b in np.argwhere(directed).tolist()),
        undirected=frozenset(named_pairs(names, (edge > 0.5) & ~directed & ~directed.T)),
        edge_probabilities=dict(
            zip(named_pairs(names, edge > 0), edge[np.triu(edge) > 0].tolist(), strict=True)
        ),
        arrow_probabilities={
            (names[a], names[b]): arrow.item(a, b) for a, b in np.argwhere(arrow).tolist()
        },
        draws=tuple(_arrows(parents, names) for parents in sample.kept),
        unsettled=frozenset(named_pairs(names, unsettled)),
        undecidable=apart,
        untested=apart,
        remarks=(MISFIT,) if sample.misfit > 0.9 else (),
    )


def _arrows(parents: Codes, names: Sequence[str]) -> frozenset[Pair]:
    """A drawn graph's arrows among the columns."""
    heads, slots = np.nonzero(parents[: len(names)] < len(names))
    pairs = zip(parents[heads, slots].tolist(), heads.tolist(), strict=True)
    return frozenset((names[tail], names[head]) for tail, head in pairs)
