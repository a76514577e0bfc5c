"""Calling R: the program that the variable RSCRIPT names, or else Rscript on the PATH.

One R process serves all calls, as starting it takes longer than most searches.
"""

import json
import os
import shutil
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

_SERVER = Path(__file__).with_name("serve.R")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_TURN = threading.Lock()


def version(package: str) -> str | None:
    """An R package's version, or ``None`` if it or R is absent."""
    found = _evaluate(f"installed({_literal(package)})") if shutil.which(_program()) else []
    return next(iter(found), None)


def call(script: Path, function: str, *arguments: object, **options: object) -> list[str]:
    """The values that a function of an R script returns, as text. Arguments are scalars."""
    named = [f"{name} = {_literal(value)}" for name, value in options.items()]
    listed = ", ".join([*map(_literal, arguments), *named])
    return _evaluate(f"source({_literal(script)}, local = TRUE); {function}({listed})")


def _program() -> str:
    return os.environ.get("RSCRIPT") or "Rscript"


def _literal(value: object) -> str:
    """JSON's numbers and strings are R's too."""
    return "NULL" if value is None else json.dumps(value, default=str)


@cache
def _server(program: str) -> Any:
    command, environment = [program, str(_SERVER)], os.environ | _ONE_THREAD
    return Popen(
        command, stdin=PIPE, stdout=PIPE, env=environment, encoding="utf-8", errors="replace"
    )


def _evaluate(code: str) -> list[str]:
    with _TURN:
        process, reply = _server(_program()), ""
        try:
            with suppress(BrokenPipeError):
                print(code, file=process.stdin, flush=True)
            # A user's profile, or a package, may print lines of its own.
            reply = next((line for line in process.stdout if line.startswith("permbn\t")), "")
        finally:
            if not reply:  # After Ctrl-C, a late reply would be taken for that of the next call.
                process.kill()
                process.wait()
                _server.cache_clear()
    if not reply:
        raise ChildProcessError(f"{_program()} ended without an answer. Is it R's Rscript?")
    _, status, *values = reply.rstrip("\n").split("\t")
    if status == "error":
        raise ChildProcessError(f"R: {values[0]}")
    return values
