"""New processes that start quickly: they find the runner imported, but no plug-in."""

import multiprocessing
import os
import sys
import tempfile
from subprocess import CompletedProcess

from joblib.externals.loky import get_reusable_executor

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["distributed", "pyarrow.parquet", "permbn.cli.main", "permbn.runner.dry_run", "permbn.studies"]
)
#: The path before any test has added a plug-in's folder.
PATH = sys.path.copy()
#: Seconds, with room for compiling on a busy machine.
PATIENCE = 280


def run_forked(*command):
    """As `subprocess.run` with captured errors, for `permbn ...` or `python -c CODE ...`."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as errors:
        arguments = list(map(str, command)), PATH, dict(os.environ), errors.name
        process = CONTEXT.Process(target=_become, args=arguments)
        process.start()
        process.join(PATIENCE)
        process.kill()
        process.join()
        return CompletedProcess(command, process.exitcode, stderr=errors.read())


def _become(command, path, environment, errors):
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(errors, os.O_WRONLY), 2)
    try:
        if command[0] == "permbn":
            from permbn.cli.main import main

            sys.argv = command
            main()
        else:
            sys.argv = ["-c", *command[3:]]
            exec(command[2], {"__name__": "__main__"})
    finally:
        # A forked process waits for its children before it runs the hook that would stop them.
        if multiprocessing.active_children():
            get_reusable_executor(reuse=True).shutdown()
