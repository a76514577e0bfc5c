"""Cheap tasks, with ways to misbehave. The environment steers those, so it is not in their keys."""

import os
import signal
import time
from pathlib import Path

import numpy as np


def offset(seed):
    _note("offset")
    return {"offset": seed % 7}


def draw(size, repeat, seed, factor, shared, source, pause):
    name = f"{size}-{repeat}"
    hangs = os.environ.get("TOY_HANG") == name and f"\n{name} " not in _log().read_text()
    _note(name)
    time.sleep(1000 if hangs else pause)
    if os.environ.get("TOY_RAISE") == name:
        raise ZeroDivisionError("no luck")
    if os.environ.get("TOY_CRASH") == name:
        os.kill(os.getpid(), signal.SIGKILL)
    values = np.random.default_rng(seed).random(size) * factor + shared["offset"] + len(source)
    return {"position": np.arange(size), "value": values}


def ask(test):
    tables = np.array([[[5, 1], [2, 6]]])
    return [{"value": test.test_counts(tables, None, 0.05, None).p_value}]


def _log():
    return Path(os.environ.get("TOY_LOG", os.devnull))


def _note(name):
    with _log().open("a") as file:
        file.write(f"{name} {os.getpid()}\n")
