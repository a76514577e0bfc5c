"""What produced a run: the code, the libraries and the machine."""

import json
import platform
import shutil
import subprocess
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from permbn.runner.identity import NUMERICAL

PACKAGES = ("permbn", *NUMERICAL, "hydra-core", "joblib", "matplotlib", "networkx", "pyarrow")
CHECKOUT = Path(__file__).parents[3]


def provenance() -> dict[str, Any]:
    """The part of a manifest that describes this installation."""
    return {"packages": package_versions(), "commit": commit(), "platform": platform.platform()}


def package_versions() -> dict[str, str]:
    """The versions of Python and of the packages that shape a run's files."""
    return {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}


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
