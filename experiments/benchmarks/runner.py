"""The runner: two workers against one, and the driver's memory as the plan grows.

python experiments/benchmarks/runner.py [--repeats N] [--tasks N]
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import permbn
from permbn.runner.backends import Local
from permbn.runner.config import study_from
from permbn.runner.execute import Executor
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.sweep import expand

STRUCTURE = ["experiment=structure", "scale=paper", "sweep_thresholds=null"]


def timed_run(arguments, jobs):
    """Seconds until the rows are written, and for the whole command with its figures."""
    with TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("permbn"), "run", *arguments]
        start = time.perf_counter()
        subprocess.run(
            [*command, f"jobs={jobs}", f"output={folder}"], check=True, capture_output=True
        )
        whole = time.perf_counter() - start
        manifest = json.loads(Path(folder, "manifest.json").read_text())
    return manifest["tasks"], manifest["seconds"], whole


def scaling(repeats):
    permbn.pc(permbn.sample("cancer", 500))  # Compiles the kernels, if they are not cached yet.
    arguments = [*STRUCTURE, f"repeats={repeats}"]
    tiny = [*STRUCTURE, "networks=[asia]", "sample_sizes=[50]", "repeats=2"]
    columns = []
    for jobs in (1, 2):
        tasks, rows, whole = timed_run(arguments, jobs)
        columns.append((whole, rows, rows - timed_run(tiny, jobs)[1]))
    print(f"permbn run {' '.join(arguments)} ({tasks:,} tasks)\n")
    print("| seconds | one worker | two workers | ratio |\n| --- | ---: | ---: | ---: |")
    names = ("whole command", "until the rows are written", "that, less a tiny grid's start-up")
    for name, one, two in zip(names, *columns, strict=True):
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} |", flush=True)


def one_row(number):
    return [{"value": number}]


@dataclass
class Trivial:
    """Tasks that cost nothing, so that results reach the driver as fast as they ever can."""

    tasks: int

    def plan(self):
        for number in range(self.tasks):
            yield Task(one_row, {"number": number}, {"number": number}, batch=number // 100)


def drive(tasks):
    """Plan, compute and store the tasks, and print this process's peak memory in MB."""
    with TemporaryDirectory() as folder:
        (executor := Executor(Trivial(tasks).plan(), Local(2, []), Store(Path(folder)))).run()
        if executor.failures:
            sys.exit("Some tasks failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def memory(tasks):
    print(
        "\n| tasks | driver's peak MB, before the final table | seconds |\n| ---: | ---: | ---: |"
    )
    for count in (tasks, 10 * tasks):
        start = time.perf_counter()
        command = [sys.executable, __file__, "--drive", str(count)]
        peak = float(subprocess.run(command, check=True, capture_output=True).stdout)
        print(f"| {count:,} | {peak:.0f} | {time.perf_counter() - start:.0f} |", flush=True)


def papers_tasks():
    largest = study_from(expand(["experiment=independence", "scale=paper"]).settings, None)
    return sum(1 for _ in largest.plan())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5, help="of the structure grid; 0 skips it")
    parser.add_argument("--tasks", type=int, help="default: the largest plan; 0 skips it")
    parser.add_argument("--drive", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.drive:
        drive(options.drive)
        sys.exit()
    if options.repeats:
        scaling(options.repeats)
    if options.tasks != 0:
        # Planned elsewhere, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            memory(options.tasks or pool.submit(papers_tasks).result())
