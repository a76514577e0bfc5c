"""This checkout or an earlier commit, timed in processes of its own.

Run as a program, it reads a request a line and replies with PC's CPU seconds. It must use only
what every release has.
"""

import json
import os
import pickle
import resource
import shutil
import subprocess
import sys
import time
import warnings
from functools import cached_property, partial
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


class Version:
    """permbn at ``commit``, or as it is checked out. Its compiled code starts out absent."""

    def __init__(self, folder: Path, commit: str | None = None) -> None:
        self.name, source = commit or "permbn", CHECKOUT
        if commit:
            (source := folder / "earlier").mkdir()
            archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit, "src"])
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        self._environment = os.environ | {
            "PYTHONPATH": str(source / "src"),
            "PYTHONDONTWRITEBYTECODE": "",
            "NUMBA_CACHE_DIR": str(folder / ("earlier" if commit else "present") / "cache"),
        }

    def command(self, *arguments: object, afresh: bool = False) -> float:
        """The CPU seconds of a whole ``permbn`` command; ``afresh``, with an empty cache."""
        if afresh:
            shutil.rmtree(self._environment["NUMBA_CACHE_DIR"], ignore_errors=True)
        program = [sys.executable, "-c", "from permbn.cli.main import main; main()"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        words = [*program, *map(str, arguments)]
        subprocess.run(words, env=self._environment, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def pc(self, path: Path, encoded: bool = False, **options: object) -> float:
        """CPU seconds of `permbn.pc` on a pickled list of frames, perhaps encoded beforehand."""
        request = json.dumps([str(path), encoded, options])
        print(request, file=self._server.stdin, flush=True)
        return float(self._server.stdout.readline())

    @cached_property
    def _server(self) -> subprocess.Popen:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, __file__], env=self._environment, text=True, **pipes
        )


def serve() -> None:
    import permbn
    from permbn.data.dataset import Dataset

    warnings.simplefilter("ignore")
    for line in sys.stdin:
        path, encoded, options = json.loads(line)
        frames = pickle.loads(Path(path).read_bytes())
        permbn.pc([frame.iloc[:50, :8] for frame in frames], **options)  # Compiles.
        data = list(map(Dataset.from_frame, frames)) if encoded else frames
        search, calls, start = partial(permbn.pc, data, **options), 0, time.process_time()
        while (spent := time.process_time() - start) < 0.05:
            search()
            calls += 1
        print(spent / calls, flush=True)


if __name__ == "__main__":
    serve()
