"""Modules of earlier releases, which programs, configs and pickles may still name."""

from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

#: Each module that defined a public name, and the modules that hold its contents now.
MOVED = {
    "classifiers.dag": ["networks.dag"],
    "data.networks": ["networks.network", "networks.sampling"],
    "data.reading": ["reading.reader"],
    "independence.adapters": ["independence.query"],
    "independence.asymptotic": ["independence.builtin"],
    "independence.labels": ["independence.catalogue"],
    "independence.moments": ["independence.builtin"],
    "independence.permutation": ["independence.builtin"],
    "structure": [],
    "structure.bootstrap": ["learners.bootstrap"],
    "structure.compare": ["evaluation.compare", "graphs.equivalence"],
    "structure.graph": ["graphs.graph", "graphs.pairs"],
    "structure.knowledge": ["graphs.knowledge"],
    "structure.pc": ["learners.pc.learner"],
}


class Forwarder(MetaPathFinder, Loader):
    """Imports a module of `MOVED`."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package != "permbn" or rest not in MOVED:
            return None
        return ModuleSpec(name, self, is_package=not MOVED[rest])

    def exec_module(self, module: ModuleType) -> None:
        for place in MOVED[module.__name__.partition(".")[2]]:
            names = vars(import_module(f"permbn.{place}"))
            vars(module).update({key: names[key] for key in names if not key.startswith("_")})
