import pandas as pd
import pytest
from study_rows import computed_rows, study_of

from permbn import InputError
from permbn.runner.config import picked, study_from
from permbn.runner.sweep import expand

TINY = "experiment=independence tests=[AG] domains=[2x2x2] sample_sizes=[20] rounds=10 "
TINY += "mixed_scenarios=[linear,curved] mixed_sizes=[500] mixed_samples=20"


def test_the_tables_show_whom_a_confounder_misleads(tmp_path, drawn):
    # From the config as a run stores it, which must keep the definitions of these tests.
    study = study_from(picked(expand(TINY.split()).settings), None)
    study.present(computed_rows(study), tmp_path)
    size, power = (
        pd.read_csv(tmp_path / f"tables/mixed_{name}.csv").set_index(["scenario", "method"])
        for name in ("size", "power")
    )
    assert set(size["trials"]) == {40} and {"mixed_size", "mixed_power"} <= drawn.keys()
    assert set(size.index[size["low"] > 0.1]) >= {("curved", "FisherZ"), ("curved", "PGM, 3 bins")}
    assert (size.xs("Mixed", level="method")["low"] < 0.05).all()
    assert (power.xs("Mixed", level="method")["low"] > 0.5).all()


@pytest.mark.parametrize(
    ("key", "message"),
    [("mixed_scenarios=[curvd]", "Did you mean 'curved'"), ("mixed_correlation=1", "between")],
)
def test_a_bad_key_is_named(key, message):
    with pytest.raises(InputError, match=message):
        list(study_of(f"experiment=independence {key}").plan())
