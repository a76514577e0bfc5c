"""The short names of permbn's own classes in a config."""

from typing import Any

#: The classes that a config names without a path, so that they can move, and their modules.
CLASSES = {
    "Benchmark": "studies.benchmark.study",
    "Classification": "studies.classification.study",
    "Independence": "studies.independence.study",
    "Meta": "studies.meta.study",
    "Structure": "studies.structure.study",
    "LinearNetwork": "evaluation.linear_networks",
    "MixedNetwork": "evaluation.mixed_networks",
    "RandomNetwork": "evaluation.random_networks",
    "BnlearnGreedy": "learners.peers.bnlearn",
    "BnlearnPC": "learners.peers.bnlearn",
    "CausalLearnPC": "learners.peers.causal_learn",
    "CausalLearnFCI": "learners.peers.causal_learn",
    "BOSS": "learners.peers.linear",
    "DirectLiNGAM": "learners.peers.linear",
    "FLOP": "learners.peers.linear",
    "PgmpyHillClimbing": "learners.peers.pgmpy",
    "PyagrumMIIC": "learners.peers.pyagrum",
}


def with_names(value: Any) -> Any:
    """A config in which each dotted path of one of `CLASSES` is replaced by its name."""
    if isinstance(value, dict):
        return {key: with_names(own) for key, own in value.items()}
    name = str(value).rpartition(".")[2]
    return name if name in CLASSES and str(value).startswith("permbn.") else value
