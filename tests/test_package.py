import ast
import subprocess
import sys
from pathlib import Path

import permbn

LAYERS = [
    {"data"},
    {"independence"},
    {"structure", "classifiers", "runner"},
    {"studies"},
    {"cli"},
]
LEVEL = {package: level for level, layer in enumerate(LAYERS) for package in layer}


def test_imports_run_one_way():
    for package, level in LEVEL.items():
        for path in (Path(permbn.__file__).parent / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("permbn."):
                    other = node.module.split(".")[1]
                    assert other == package or LEVEL.get(other, -1) < level, (path, node.module)


def test_the_public_names_load_without_pgmpy_matplotlib_or_hydra():
    program = (
        "import sys, permbn; from permbn import *; permbn.matlab; "
        "print(*{'pgmpy', 'matplotlib', 'hydra'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
