"""Carrying out a plan: the estimates, their mixture, and the notes on it."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns
from permbn.effects.estimate import Estimate, estimate
from permbn.effects.front_door import front_door
from permbn.effects.gaps import fillings
from permbn.effects.mixture import Part, mixed, robustness
from permbn.effects.overlap import lacks
from permbn.effects.plan import Plan
from permbn.effects.words import ASSUMPTION, Wording

#: The overlap is checked for this many of a posterior's likeliest sets of confounders.
OVERLAP_SETS = 2


def answer(
    plan: Plan,
    table: Columns,
    settings: NDArray[Any],
    confidence: float,
    points: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The result of `effect`. The plan gains the cautions and remarks that arise."""
    used, tail = (plan.cause, plan.outcome, *plan.adjusted, *plan.mediators), (1 - confidence) / 2
    gaps, sets = np.any([table.gaps[name] for name in used], axis=0).sum(), _confounder_sets(plan)
    filled = [*fillings(table, sets[0] if sets else (), rng)] if gaps else [table]

    def part(own: Adjustment) -> Part:
        found = Estimate.pooled(
            [
                front_door(each, own, settings, rng)
                if own.mediators
                else estimate(each, own, settings)
                for each in filled
            ]
        )
        return Part(found, plan.shares[own], *found.interval(tail, table, settings, own.zero))

    parts, levels = {own: part(own) for own in plan.shares}, table.outcome.levels or ("mean",)
    names = [table.cause.levels[own] for own in settings] if table.cause.levels else settings
    shares, places = lacks(filled[-1], sets, settings)
    result = pd.MultiIndex.from_product([names, levels]).to_frame(False, ["cause", "outcome"])
    result = result.assign(
        **mixed([*parts.values()], plan.probable, tail, points),
        unsupported=np.repeat(shares, len(levels)),
        robustness=0.0,
    )
    wording = Wording(result, plan.cause, plan.outcome, confidence)
    wording.add_overlap(plan, places)
    notes = [f"The graph's arrows alone say that {plan.cause} cannot affect {plan.outcome}."]
    if causal := [parts[own] for own in parts if not own.zero]:
        strength = robustness(causal, len(table) - len(used))
        result["robustness"] = np.nan if plan.mediators else strength
        notes = [*wording.notes(plan, result.assign(**mixed(causal, plan.probable, tail, points)))]
    if gaps:
        notes.append(
            f"{gaps:,} row(s) have missing cells in the columns used. They were filled "
            f"{len(filled)} times, as missing at random given those columns and the neighbours of "
            "the cause and the outcome."
        )
    result.attrs = {
        "answer": wording.headline(),
        "rows": len(table),
        "parent_sets": plan.parent_sets,
        "adjusted": plan.adjusted,
        "mediators": plan.mediators,
        "no_effect": plan.zero,
        "notes": [*plan.cautions, *notes, *plan.remarks, ASSUMPTION],
    }
    return result


def _confounder_sets(plan: Plan) -> list[tuple[str, ...]]:
    shares: dict[tuple[str, ...], float] = defaultdict(float)
    for own, share in plan.shares.items():
        if not own.zero:
            shares[own.confounders + own.mediators] += share
    return sorted(shares, key=lambda own: -shares[own])[: OVERLAP_SETS if plan.probable else None]
