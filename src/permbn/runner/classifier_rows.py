"""Part of the migration to format 3: a classifier had many rows, each of some ``kind``."""

import pandas as pd

_CELL = ["dataset", "structure", "method", "training"]
_TABLES = {
    "curve": "curves",
    "mistake": "mistakes",
    "candidate": "validation",
    "uncalibrated reliability": "uncalibrated",
}


def one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    models = []
    for cell, own in rows.groupby(_CELL, sort=False) if len(rows) else ():
        model: dict[str, object] = {**dict(zip(_CELL, cell, strict=True)), "mistakes.row": []}
        for kind, part in own.drop(columns=_CELL).groupby("kind", sort=False):
            part = part.drop(columns=["kind", *["seconds"] * (kind != "score")])
            for column, values in part.dropna(axis=1, how="all").convert_dtypes().items():
                if kind.endswith("score"):
                    model[kind.replace(" ", "_").removesuffix("score") + column] = values.iloc[0]
                else:
                    name = f"{_TABLES.get(kind, kind)}.{column.removeprefix('candidate_')}"
                    model[name] = values.tolist()
        models.append(model)
    return pd.DataFrame(models)
