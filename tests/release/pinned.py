"""What the script that pins a release shares with the tests that hold later code to it."""

import json
import math
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

import permbn

HERE = Path(__file__).parent
MAIN = entry_points(group="console_scripts")["permbn"].load()


def invoke(command):
    """Run ``permbn COMMAND`` in this process, and return what it printed."""
    result = CliRunner().invoke(MAIN, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read(path):
    return json.loads(path.read_bytes())


def plain(value):
    """The value as it would be read back from JSON."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def network_answers(path, rows):
    """What a saved network holds, and what it says about some rows."""
    network = permbn.Network.load(path)
    # An intervention is refused if it rests on a chosen direction, so these are taken as known.
    known = permbn.Network(network.names, network.levels, network.parents, network.tables)
    return plain(
        {
            "chosen": network.chosen,
            "cuts": dict(network.cuts),
            "given": network.query("ill", given={"age": 61, "cough": "yes"}).to_dict(),
            "do": known.query("cough", do={"smoke": "no"}).to_dict(),
            "groups": network.query("weight", given={"age": 25}).to_dict(),
            "log_likelihood": np.asarray(network.log_likelihood(pd.read_csv(rows)[:20])),
        }
    )


def differences(old, new, tolerance=1e-9, where=""):
    """A line for each thing in ``old`` that ``new`` lacks or has changed. New keys are allowed."""
    if isinstance(old, dict) and isinstance(new, dict):
        lost = [f"{where}/{key} is gone" for key in old if key not in new]
        shared = [(key, old[key], new[key]) for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        lost, shared = [], zip(range(len(old)), old, new, strict=True)
    else:
        return [] if _same(old, new, tolerance) else [f"{where} was {old!r} and is {new!r}"]
    return lost + [
        line for key, a, b in shared for line in differences(a, b, tolerance, f"{where}/{key}")
    ]


def _same(old, new, tolerance):
    if not (isinstance(old, float) and isinstance(new, float)):
        return old == new
    # The absolute part is for sums that cancel, which another processor leaves near zero.
    close = math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance / 1000)
    return close or (math.isnan(old) and math.isnan(new))
