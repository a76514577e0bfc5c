"""What a manifest records of the installation and the machine that made a run."""

import json
import platform
import shutil
import subprocess
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from permbn.runner.identity import NUMERICAL

PACKAGES = ("permbn", *NUMERICAL, "hydra-core", "joblib", "matplotlib", "networkx", "pyarrow")
CHECKOUT = Path(__file__).parents[3]


@cache
def provenance() -> dict[str, Any]:
    """The part of a manifest that describes this installation, as this process first saw it."""
    packages = {name: version(name) for name in PACKAGES}
    return {
        "packages": {"python": platform.python_version(), **packages},
        "commit": commit(),
        "platform": platform.platform(),
        "processor": processor(),
    }


def processor() -> str:
    """NumPy's vector instructions and the BLAS routines, on which the rounding of sums depends."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    blas = {library.get("architecture") for library in threadpool_info()} - {None}
    return " ".join([platform.machine(), *extensions.get("found", []), *sorted(blas)])


def commit() -> str | None:
    """permbn's own commit, with ``-dirty`` if its code or configs were edited. A wheel has none."""
    if (CHECKOUT / ".git").exists() and (CHECKOUT / "src/permbn").is_dir() and shutil.which("git"):
        head = _git("rev-parse", "HEAD")
        edited = _git("status", "--porcelain", "--", "src", "conf")
        return (head + ("-dirty" if edited else "")) if head else None
    origin = json.loads(distribution("permbn").read_text("direct_url.json") or "{}")
    installed: str | None = origin.get("vcs_info", {}).get("commit_id")
    return installed


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(CHECKOUT), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""
