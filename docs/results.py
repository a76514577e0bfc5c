"""Fills the tables of results.md from results/paper. `make reproduce` runs it."""

import re
from pathlib import Path

import pandas as pd

PAGE = Path(__file__).with_suffix(".md")
RESULTS = PAGE.parents[1] / "results/paper"
NAMES = {
    "posterior": "posterior",
    "pc": "our PC",
    "pyagrum-miic": "pyAgrum MIIC",
    "bnlearn-tabu": "bnlearn tabu",
    "bnlearn-pc": "bnlearn PC",
    "flop": "FLOP",
    "boss": "BOSS",
    "direct-lingam": "DirectLiNGAM",
}
REAL = ["Light tunnel", "Sachs's cells"]
PAPERS = ["independence", "structure", "meta", "classification"]


def table(run: str, name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / run / "tables" / f"{name}.csv")


def wide(rows: pd.DataFrame, index: list[str], columns: str, text: pd.Series) -> pd.DataFrame:
    """``text`` in a column for each value of ``columns``, in the order of the rows."""
    cells = rows.assign(text=text).pivot_table("text", index, columns, "first", sort=False)
    return cells.fillna("-").reset_index()


def learners(measure: str, real: bool) -> pd.DataFrame:
    rows = table("benchmark", "groups").dropna(subset=measure)
    rows = rows[rows["method"].isin(NAMES) & (rows["group"].isin(REAL) == real)]
    best = rows[measure] == rows.groupby(["group", "n"])[measure].transform("min")
    text = rows[measure].map("{:.1f}".format)
    text = text.where(~best, "**" + text + "**")
    if real:
        text += rows[f"{measure}_se"].map(" ± {:.1f}".format)
    cells = wide(rows, ["group", "n"], "method", text)
    cells = cells[["group", "n", *(name for name in NAMES if name in cells)]]
    return cells.rename(columns={"group": "data", "n": "rows", **NAMES})


def promises() -> pd.DataFrame:
    rows = table("benchmark", "promises").query("method == 'posterior'")
    text = rows["true_share"].map("{:.0%} of ".format) + rows["pairs"].map("{:,}".format)
    return wide(rows, ["group"], "probability", text).rename(columns={"group": "data"})


def rejections() -> pd.DataFrame:
    rows = table("independence", "mixed_size")
    rows = (
        rows.groupby(["scenario", "method"], sort=False)["rate"].agg(["min", "max"]).reset_index()
    )
    text = (100 * rows["min"]).map("{:.1f} to ".format) + (100 * rows["max"]).map("{:.1f}".format)
    return wide(rows, ["scenario"], "method", text).rename(columns={"PGM": "PGM, 3 bins"})


def accuracies() -> pd.DataFrame:
    rows = table("classification", "measures").query("structure in ['tan-cmi', 'best']")
    return wide(rows, ["model"], "dataset", rows["test_accuracy"].map("{:.1f}".format))


def claims() -> pd.DataFrame:
    return pd.concat([table(run, "claims").assign(experiment=run) for run in PAPERS])


def verdicts() -> pd.DataFrame:
    counts = claims().groupby(["experiment", "verdict"], sort=False).size().unstack(fill_value=0)
    return counts.reindex(PAPERS).reset_index()


def differences() -> pd.DataFrame:
    rows = claims().query("verdict == 'differs'")
    ours = rows["ours"].astype(str).str.replace(r"^'| ?\[.*?\]", "", regex=True)
    return rows.assign(ours=ours)[["claim", "published", "ours"]]


TABLES = {
    "simulated": lambda: learners("errors_up_to_copies", real=False),
    "real": lambda: learners("shd", real=True),
    **{own.__name__: own for own in (promises, rejections, accuracies, verdicts, differences)},
}


def filled() -> str:
    """The page, with each table made anew under the comment that names it."""

    def markdown(match: re.Match[str]) -> str:
        cells = TABLES[match[1]]()
        rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
        return f"<!-- {match[1]} -->\n" + "".join(
            f"| {' | '.join(map(str, own))} |\n" for own in rows
        )

    return re.sub(r"<!-- (\w+) -->\n(?:\|.*\n)*", markdown, PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(filled(), "utf-8")
