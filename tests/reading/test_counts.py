from pathlib import Path

import pytest
from click.testing import CliRunner

from permbn.cli.main import main
from permbn.errors import InputError


def table(name, counts):
    rows = zip(["a,u", "a,v", "b,u", "b,v"], counts, strict=True)
    return f"x,y,{name}\n" + "".join(f"{row},{count}\n" for row, count in rows)


def test_counts_make_cases(read, notes):
    frame = read(Path("table-of-counts.csv"), counts="Freq")
    assert sorted(frame.value_counts()) == [10, 20, 80, 90] and list(frame) == ["smoker", "cough"]
    assert not notes
    assert read(table("n", ["2.0", 1, 0, 0]), counts="n")["x"].tolist() == ["a"] * 3


@pytest.mark.parametrize(
    ("count", "message"),
    [
        *((bad, f"holds '{bad}' on line 3") for bad in ("-1", "2.5", "", "NA", "inf")),
        (0, "at least one"),
        (10**30, "limit is 20,000,000"),
    ],
)
def test_bad_counts_are_refused(read, count, message):
    with pytest.raises(InputError, match=message):
        read(table("n", [0, count, 0, 0]), counts="n")


def test_commands_give_what_the_cases_give(tmp_path, monkeypatch, read):
    monkeypatch.chdir(tmp_path)
    read(table("n", [30, 5, 10, 25]), "counts.csv", counts="n").to_csv("cases.csv", index=False)

    def run(command):
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    assert run("test counts.csv x y --counts n").stdout == run("test cases.csv x y").stdout
    run("fit counts.csv --counts n --target y --objective ml -o m.json")
    assert "78.6% of the 70 rows" in run("predict m.json counts.csv --counts n").stderr
