"""The `benchmark` experiment's config and plan."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any

from permbn.data.dataset import Kind
from permbn.errors import InputError, require_number
from permbn.evaluation.linear_networks import LinearNetwork
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.trials import Recipe
from permbn.learners.base import Learner
from permbn.learners.peers.base import Peer
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import check_limits, least
from permbn.runner.study import Input, Study, Task
from permbn.studies import load_group, require_size
from permbn.studies.benchmark.task import measure, skip
from permbn.studies.known_networks import Source, is_shipped, load_networks
from permbn.studies.known_tables import AbsentTable

#: Each real table is a group of its own, named by this and the table's name.
REAL = "real-"
#: The shipped networks whose measures are summed. Any others are in the group "others".
GROUPS = {
    "paper": ("alarm", "insurance", "hailfinder", "child"),
    "six": ("hepar2", "win95pts", "water", "barley", "sachs", "mildew"),
}
_KINDS: dict[type, set[Kind]] = {
    MixedNetwork: {Kind.LABELS, Kind.NUMBERS},
    LinearNetwork: {Kind.NUMBERS},
}


@dataclass(kw_only=True)
class BenchmarkPlan(Study):
    learners: list[str]
    learner: dict[str, Any]
    networks: list[str]
    network: dict[str, Any]
    sample_sizes: Annotated[list[int], require_size]
    repeats: Annotated[int, least(1)]
    noise_sizes: Annotated[list[int] | None, require_size]
    real_sizes: Annotated[list[int] | None, require_size]
    real_repeats: Annotated[int | None, least(1)]
    missing: float
    held_out_rows: Annotated[int, require_size]
    smoothing: Annotated[float, require_number]

    def plan(self) -> Iterator[Task]:
        check_limits(self)
        if not 0 <= self.missing < 1:
            raise InputError(f"missing is a share, from 0 to under 1, not {self.missing:g}.")
        learners = load_group("learner", self.learners, self.learner, Learner)
        shared = {key: getattr(self, key) for key in ("missing", "held_out_rows", "smoothing")}
        sources = load_networks(self.networks, self.network)
        absent = [source for source in sources.values() if isinstance(source, AbsentTable)]
        if len(absent) == len(sources):
            raise InputError(absent[0].reason)
        for name, source in sources.items():
            group, sizes, repeats = self._grid(name, source)
            for repeat, n, (label, learner) in product(range(repeats), sizes, learners.items()):
                cell = {"group": group, "network": name, "n": n, "repeat": repeat, "learner": label}
                seed = derive_seed(self.seed, "benchmark", name, repeat)
                if reason := self._obstacle(learner, source, n):
                    yield Task(skip, cell, {"reason": reason, "cell": cell}, batch=seed)
                else:
                    network = replace(source, seed=seed) if isinstance(source, Recipe) else source
                    own = {"network": network, "learner": learner, "n": n, "seed": seed}
                    repeatable = not isinstance(learner, Peer) or learner.repeatable
                    yield Task(measure, cell, own | shared, seed, repeatable)

    def _grid(self, name: str, source: Source) -> tuple[str, list[int], int]:
        """A network's group, sample sizes and repeats."""
        if isinstance(source, AbsentTable) or _table(source):
            sizes = self.real_sizes or self.sample_sizes
            return REAL + name, sizes, self.real_repeats or self.repeats
        # Their own groups, as a learner gets a group's sum only if it takes all its networks.
        if isinstance(source, LinearNetwork):
            return "noise", self.noise_sizes or self.sample_sizes, self.repeats
        if isinstance(source, MixedNetwork):
            return "mixed", self.sample_sizes, self.repeats
        fitting = (group for group, names in GROUPS.items() if name in names)
        group = next(fitting, "others") if is_shipped(name, self.network) else "others"
        return group, self.sample_sizes, self.repeats

    def _obstacle(self, learner: Learner, source: Source, n: int) -> str | None:
        """Why a learner cannot run on ``n`` rows of a network, if so."""
        if isinstance(source, AbsentTable):
            return source.reason
        table = _table(source)
        if table and n > len(table.frame):
            return f"{n:,} rows were asked for, and the table has {len(table.frame):,}."
        if isinstance(learner, Peer):
            if learner.absence:
                return learner.absence
            if not learner.takes_missing_cells and (self.missing or (table and table.has_gaps)):
                return "not applicable to missing cells."
        accepted = learner.kinds_for(1)[0]
        needed = table.kinds if table else _KINDS.get(type(source), {Kind.LABELS})
        for kind in Kind:
            if kind in needed and accepted is not None and kind not in accepted:
                return f"not applicable to columns of {kind.value}."
        return None


def _table(source: Source) -> RealTable | None:
    value = source.value if isinstance(source, Input) else None
    return value if isinstance(value, RealTable) else None
