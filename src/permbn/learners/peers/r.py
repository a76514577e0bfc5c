"""Calling R: the program that the variable RSCRIPT names, or else Rscript on the PATH.

One R process serves all calls, as starting it takes longer than most searches.
"""

import json
import os
import shutil
import subprocess
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

_SERVER = Path(__file__).with_name("serve.R")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_TURN = threading.Lock()
_PROCESSES: dict[str, "subprocess.Popen[str]"] = {}


def version(package: str) -> str | None:
    """An R package's version, or ``None`` if it or R is absent."""
    return _version(program, package) if (program := _program()) else None


def call(script: Path, function: str, *arguments: object, **options: object) -> list[str]:
    """The values that a function of an R script returns, as text. Arguments are scalars."""
    if (program := _program()) is None:
        raise ChildProcessError("R is absent: put Rscript on the PATH, or name it in RSCRIPT.")
    named = [f"{name} = {_literal(value)}" for name, value in options.items()]
    listed = ", ".join([*map(_literal, arguments), *named])
    return _evaluate(program, f"source({_literal(script)}, local = TRUE); {function}({listed})")


def _program() -> str | None:
    return shutil.which(os.environ.get("RSCRIPT") or "Rscript")


@cache
def _version(program: str, package: str) -> str | None:
    return next(iter(_evaluate(program, f"installed({_literal(package)})")), None)


def _literal(value: object) -> str:
    """JSON's numbers and strings are R's too."""
    return "NULL" if value is None else json.dumps(value, default=str)


def _evaluate(program: str, code: str) -> list[str]:
    with _TURN:
        process = _PROCESSES.pop(program, None) or subprocess.Popen(
            [program, str(_SERVER)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            encoding="utf-8",
            errors="replace",
        )
        try:
            status, *values = _exchange(process, code)
        except BaseException:
            # After Ctrl-C, its late reply would be taken for that of the next call.
            process.kill()
            process.wait()
            raise
        _PROCESSES[program] = process
    if status == "error":
        raise ChildProcessError(f"R: {values[0]}")
    return values


def _exchange(process: "subprocess.Popen[str]", code: str) -> list[str]:
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        print(code, file=process.stdin, flush=True)
    for line in process.stdout:
        # A user's profile, or a package, may print lines of its own.
        if line.startswith("permbn\t"):
            return line.rstrip("\n").split("\t")[1:]
    raise ChildProcessError(f"{process.args!r} ended without an answer. Is it R's Rscript?")
