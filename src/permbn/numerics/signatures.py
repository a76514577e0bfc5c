"""The types with which each task calls its kernels, so that they can be compiled before it runs.

``python tests/kernel_uses.py`` writes signatures.json anew, and a test fails if it is out of date.
"""

import json
from ast import literal_eval
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types
from numba.np.numpy_support import as_dtype

FILE = Path(__file__).with_suffix(".json")


class Form(NamedTuple):
    """A kernel, as ``module:name``, and the `spelt` types of its arguments."""

    kernel: str
    arguments: list[Any]

    def is_stored(self) -> bool:
        return bool(resolve_name(self.kernel).is_stored(tuple(map(_type, self.arguments))))

    def compile(self) -> None:
        resolve_name(self.kernel).dispatcher.compile(tuple(map(_type, self.arguments)))


def forms_by_task() -> dict[str, list[Form]]:
    """Each task's forms, those that take longest to compile first."""
    return {
        task: [Form(*own) for own in forms] for task, forms in json.loads(FILE.read_bytes()).items()
    }


def spelt(own: Any) -> Any:
    """A numba type for JSON."""
    if isinstance(own, types.BaseNamedTuple):
        return {
            f"{own.instance_class.__module__}:{own.instance_class.__name__}": [*map(spelt, own)]
        }
    if isinstance(own, types.BaseTuple):
        return [*map(spelt, own)]
    if isinstance(own, types.Array):
        return f"{own.ndim} {own.layout} {'rw' if own.mutable else 'r'} {as_dtype(own.dtype)}"
    return None if own is types.none else str(as_dtype(own))


def _type(own: Any) -> Any:
    if own is None:
        return types.none
    if isinstance(own, dict):
        [(name, members)] = own.items()
        return types.BaseTuple.from_types([*map(_type, members)], resolve_name(name))
    if isinstance(own, list):
        return types.BaseTuple.from_types([*map(_type, own)])
    if own[0].isdigit():
        axes, layout, access, cells = own.split(maxsplit=3)
        return types.Array(_type(cells), int(axes), layout, access == "r")
    return from_dtype(np.dtype(own if own.isalnum() else literal_eval(own)))
