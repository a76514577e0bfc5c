"""Learners by label, and the function that runs one."""

from dataclasses import fields, replace
from typing import Any

from permbn.data.dataset import Data
from permbn.data.schema import Declared
from permbn.errors import InputError, require_known
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.learners.base import Learner
from permbn.learners.learning import run_learner
from permbn.learners.pc.learner import PC
from permbn.learners.posterior.learner import Posterior

LEARNERS: dict[str, Learner] = {"pc": PC(), "posterior": Posterior()}


def learn(
    data: Data,
    learner: str | Learner = "posterior",
    *,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    jobs: int = 1,
    kinds: Declared = None,
    keep_rows: bool = False,
) -> Graph:
    """Learn a graph with any learner, built in or your own.

    Args:
        data: a frame or a file's path, or a list of them whose columns are matched by name.
        learner: ``"posterior"`` or ``"pc"`` for that learner with its default settings, or a
            `Learner` such as ``PC(alpha=0.01)``.
        knowledge: edges and arrows that are required or forbidden, and tiers. See `Knowledge`.
        seed: fixes the learner's random numbers.
        jobs: threads, or -1 for one per core. The graph is the same for any number.
        kinds: what some columns hold, such as ``{"age": "numbers"}``. See `Schema.infer`.
        keep_rows: go on though many rows of measurements repeat, as each is a case of its own.

    Returns:
        A `Graph` with a node for each column.

    Example:
        >>> import permbn
        >>> frame = permbn.sample("asia", 2000)[["smoke", "lung", "bronc"]]
        >>> sorted(permbn.learn(frame, permbn.PC(alpha=0.01)).skeleton)
        [('bronc', 'smoke'), ('lung', 'smoke')]
    """
    return run_learner(resolve_learner(learner), data, knowledge, seed, jobs, kinds, keep_rows)


def resolve_learner(learner: str | Learner, **settings: Any) -> Learner:
    """The learner that a label names, or the given one, with some of its settings changed."""
    if isinstance(learner, str):
        require_known("learner", [learner], LEARNERS)
        learner = LEARNERS[learner]
    if not isinstance(learner, Learner):
        raise InputError(
            f"learner must be a label or an instance of permbn.Learner, not {learner!r}."
        )
    known = [field.name for field in fields(learner)]
    require_known(f"setting of {type(learner).__name__}", settings, known)
    return replace(learner, **settings) if settings else learner
