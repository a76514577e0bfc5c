"""The `benchmark` experiment's config and plan."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any

from permbn.data.dataset import Kind
from permbn.errors import InputError, require_number
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.trials import Recipe
from permbn.learners.base import Learner
from permbn.learners.peers.base import Peer
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import check_limits, least
from permbn.runner.study import Input, Study, Task
from permbn.studies import load_group, require_size
from permbn.studies.benchmark.task import measure, skip
from permbn.studies.known_networks import is_shipped, load_networks

#: The networks whose measures are summed. Any others are in the group "mixed" or "others".
GROUPS = {
    "paper": ("alarm", "insurance", "hailfinder", "child"),
    "six": ("hepar2", "win95pts", "water", "barley", "sachs", "mildew"),
}


@dataclass(kw_only=True)
class BenchmarkPlan(Study):
    learners: list[str]
    learner: dict[str, Any]
    networks: list[str]
    network: dict[str, Any]
    sample_sizes: Annotated[list[int], require_size]
    repeats: Annotated[int, least(1)]
    missing: float
    held_out_rows: Annotated[int, require_size]
    smoothing: Annotated[float, require_number]

    def plan(self) -> Iterator[Task]:
        check_limits(self)
        if not 0 <= self.missing < 1:
            raise InputError(f"missing is a share, from 0 to under 1, not {self.missing:g}.")
        learners = load_group("learner", self.learners, self.learner, Learner)
        shared = {key: getattr(self, key) for key in ("missing", "held_out_rows", "smoothing")}
        for name, source in load_networks(self.networks, self.network).items():
            group = self._group(name, source)
            obstacles = {label: self._obstacle(own, source) for label, own in learners.items()}
            for repeat, n, label in product(range(self.repeats), self.sample_sizes, learners):
                cell = {"group": group, "network": name, "n": n, "repeat": repeat, "learner": label}
                seed = derive_seed(self.seed, "benchmark", name, repeat)
                network = source if isinstance(source, Input) else replace(source, seed=seed)
                if reason := obstacles[label]:
                    yield Task(skip, cell, {"reason": reason, "cell": cell}, batch=seed)
                else:
                    own = {"network": network, "learner": learners[label], "n": n, "seed": seed}
                    yield Task(measure, cell, own | shared, batch=seed)

    def _group(self, name: str, source: Input | Recipe) -> str:
        # Their own group, as a learner gets a group's sum only if it takes all its networks.
        if isinstance(source, MixedNetwork):
            return "mixed"
        fitting = (group for group, names in GROUPS.items() if name in names)
        return next(fitting, "others") if is_shipped(name, self.network) else "others"

    def _obstacle(self, learner: Learner, source: Input | Recipe) -> str | None:
        """Why a learner cannot run on a network, if so."""
        if isinstance(learner, Peer):
            if learner.absence:
                return learner.absence
            if self.missing and not learner.takes_missing_cells:
                return "not applicable to missing cells."
        accepted = learner.kinds_for(1)[0]
        needed = [Kind.LABELS, Kind.NUMBERS] if isinstance(source, MixedNetwork) else [Kind.LABELS]
        for kind in needed:
            if accepted is not None and kind not in accepted:
                return f"not applicable to columns of {kind.value}."
        return None
