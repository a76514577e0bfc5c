import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn.cli.main import main
from permbn.learners.preparing import prepare

RANDOM = np.random.default_rng(0)
NOISE = pd.DataFrame(RANDOM.normal(size=(200, 3))).add_prefix("x")
AGE, SEX, TOWN = (RANDOM.integers(size, size=2000) for size in (30, 2, 40))
NATURAL = {
    "a handful": pd.concat([NOISE, NOISE[:9]]),
    "a small grid": {"age": AGE, "town": TOWN},
    "a column that others determine": {
        "age": AGE,
        "months": 12 * AGE,
        "sum": AGE + TOWN,
        "t": TOWN,
    },
    "facts of a few towns": {"rain": np.sin(TOWN), "tax": np.cos(7 * TOWN), "sex": SEX},
    "mostly zeros": RANDOM.lognormal(size=(2000, 4)) * (RANDOM.random((2000, 4)) < 0.02),
    "labels": pd.concat([NOISE > 0] * 3),
}


@pytest.mark.parametrize("once", [NOISE, NOISE.round(1), NOISE.mask(NOISE > 1.5)])
def test_a_table_three_times_over_is_stopped(once):
    thrice = pd.concat([once] * 3)
    with pytest.raises(permbn.InputError, match=r"rows 1, 201, 401 .*keep_rows=True"):
        permbn.learn(thrice)
    assert permbn.pc(thrice, keep_rows=True).rows == 600


@pytest.mark.parametrize("case", NATURAL)
def test_natural_repeats_pass(case):
    frame = pd.DataFrame(NATURAL[case])
    assert len(prepare(permbn.PC(), frame).datasets[0]) == len(frame)


def test_the_command_names_its_flag_and_counts_are_meant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.concat([NOISE.assign(n=2)] * 2).to_csv("t.csv", index=False)

    def run(flags):
        return CliRunner().invoke(main, f"learn t.csv --learner pc {flags}")

    assert "give --keep-rows" in run("").stderr
    assert run("--keep-rows").exit_code == run("--counts n").exit_code == 0


def test_repeats_are_found_across_waves_and_tables():
    waves = pd.concat([NOISE.assign(wave=wave) for wave in (1, 2, 3)])
    with pytest.raises(permbn.InputError, match="every column but 'wave', such as the rows 1, 201"):
        permbn.learn(waves)
    for data, options in ([NOISE, NOISE.iloc[:, ::-1]], {}), (waves, {"condition": "wave"}):
        with pytest.raises(permbn.InputError, match="repeat an earlier one in every column,"):
            permbn.learn(data, **options)
