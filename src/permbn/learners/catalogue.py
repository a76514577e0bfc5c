"""Learners by label, and the function that runs one."""

from dataclasses import fields, replace
from functools import cache
from typing import Any, Unpack

from permbn.data.dataset import Data
from permbn.data.schema import Declared
from permbn.errors import InputError, require_known
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.learners.base import Learner
from permbn.learners.learning import run_learner
from permbn.learners.posterior.learner import Posterior
from permbn.rows.rows import RowOptions, Rows

LEARNERS = ("fci", "pc", "posterior")


def learn(
    data: Data,
    learner: str | Learner = "posterior",
    *,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    jobs: int = 1,
    kinds: Declared = None,
    hidden: bool = False,
    **rows: Unpack[RowOptions],
) -> Graph:
    """Learn a graph with any learner, built in or your own.

    Args:
        data: a frame or a file's path, or a list of them whose columns are matched by name.
        learner: ``"posterior"``, ``"pc"`` or ``"fci"`` for that learner with its default settings,
            or a `Learner` such as ``PC(alpha=0.01)``.
        knowledge: edges and arrows that are required or forbidden, and tiers. See `Knowledge`.
        seed: fixes the learner's random numbers.
        jobs: threads, or -1 for one per core. The graph is the same for any number.
        kinds: what some columns hold, such as ``{"age": "numbers"}``. See `Schema.infer`.
        hidden: allow hidden common causes, as `posterior` can. ``"pc"`` then means `FCI`.
        rows: any of the keywords below, which say how the rows came about.

    Keyword Args:
        condition: the column that names each row's experimental condition.
        targets: the columns that each condition sets, such as ``{"drug": ["mek"]}``, or a file
            with the header ``condition,target``. Without ``condition``, each table is one, and
            goes by its file's name without the suffix, or by its position from 0.
        time: the column of dates or times of a series. The rows may be in any order.
        lags: how many earlier steps of each column are nodes, named as in ``"x[t-1]"``. With
            ``time`` the default is 1 to 3, as the series need. Without it, the rows must be in
            order of time.
        unit: the column that names each row's subject. Each subject's own level is removed.
        independent: go on though columns look like series, or rows repeat.
        keep_rows: keep wild values and rows, and go on though many rows of measurements repeat.

    Returns:
        A `Graph` with a node for each column, but for the condition and the unit.

    Example:
        >>> import permbn
        >>> frame = permbn.sample("asia", 2000)[["smoke", "lung", "bronc"]]
        >>> sorted(permbn.learn(frame, permbn.PC(alpha=0.01)).skeleton)
        [('bronc', 'smoke'), ('lung', 'smoke')]
    """
    learner = allowing_hidden(resolve_learner(learner)) if hidden else resolve_learner(learner)
    return run_learner(learner, data, knowledge, seed, jobs, kinds, Rows(**rows))


def allowing_hidden(learner: Learner) -> Learner:
    """The form of a learner that allows hidden common causes."""
    if learner is _default("pc"):
        return _default("fci")
    if isinstance(learner, type(_default("fci"))):
        return learner
    if "hidden" not in vars(learner):
        raise InputError(f"{type(learner).__name__} cannot allow hidden causes. Use FCI.")
    return resolve_learner(learner, hidden=True)


def resolve_learner(learner: str | Learner, **settings: Any) -> Learner:
    """The learner that a label names, or the given one, with some of its settings changed."""
    if isinstance(learner, str):
        require_known("learner", [learner], LEARNERS)
        learner = _default(learner)
    if not isinstance(learner, Learner):
        raise InputError(
            f"learner must be a label or an instance of permbn.Learner, not {learner!r}."
        )
    known = [field.name for field in fields(learner)]
    require_known(f"setting of {type(learner).__name__}", settings, known)
    return replace(learner, **settings) if settings else learner


@cache
def _default(label: str) -> Learner:
    if label == "posterior":
        return Posterior()
    # Importing the tests would slow the start of the default learner.
    from permbn.learners.fci import FCI
    from permbn.learners.pc.learner import PC

    return PC() if label == "pc" else FCI()
