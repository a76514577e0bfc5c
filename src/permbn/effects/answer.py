"""Carrying out a plan: the estimates, their mixture, and the notes on it."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.effects import words
from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Columns, Values
from permbn.effects.design import Basis
from permbn.effects.estimate import Estimate, estimate
from permbn.effects.front_door import FrontDoor
from permbn.effects.gaps import fillings, roughly_filled
from permbn.effects.mixture import Mixer, Part, robustness
from permbn.effects.overlap import MIN_SHARE, lacks
from permbn.effects.plan import Plan
from permbn.numerics.arrays import Floats
from permbn.numerics.seeds import derive_seed

#: The overlap is checked for this many of a posterior's likeliest sets of confounders.
OVERLAP_SETS = 2


def answer(
    plan: Plan, table: Columns, settings: NDArray[Any], confidence: float, points: int, seed: int
) -> tuple[pd.DataFrame, list[str]]:
    """The result of `effect`, and those of its notes that are cautions."""
    rng = np.random.default_rng(derive_seed(seed, "effect"))
    start, used = (
        roughly_filled(table, rng),
        (plan.cause, plan.outcome, *plan.adjusted, *plan.mediators),
    )
    basis = Basis.fit(table.schema, start)
    gaps = int(np.any([table.gaps[name] for name in used], axis=0).sum())
    sets = _confounder_sets(plan)
    filled = [*fillings(table, start, basis, sets[0] if sets else (), rng)] if gaps else [start]

    def fit(own: Adjustment, values: Values) -> Estimate:
        if own.mediators:
            return FrontDoor(table, values, basis, own).estimate(settings, rng)
        return estimate(table, values, basis, own, settings)

    parts = {
        own: Part(
            Estimate.pooled([fit(own, values) for values in filled]),
            share,
            _arm_rows(table, settings, own.zero),
        )
        for own, share in plan.shares.items()
    }
    mix, names = Mixer(plan.probable, (1 - confidence) / 2, points), table.named(settings)
    lacking = lacks(table, filled[-1], basis, sets, settings)
    levels = table.outcome.levels or ("mean",)
    result = pd.MultiIndex.from_product([names, levels]).to_frame(False, ["cause", "outcome"])
    result = result.assign(
        **mix([*parts.values()]),
        unsupported=np.repeat([float(own.share) for own in lacking], len(levels)),
        robustness=0.0,
    )

    wording = words.Wording(plan.cause, plan.outcome, not table.outcome.levels, confidence)
    overlap = [*wording.overlap(dict(zip(names, lacking, strict=True)))]
    cautions, notes, remarks = [*plan.cautions, *table.cautions], [], [*plan.remarks]
    # Among labels even one such row widens the bounds.
    serious = not wording.numeric or result["unsupported"].max() >= MIN_SHARE
    (cautions if serious else remarks).extend(overlap)
    if causal := [parts[own] for own in parts if not own.zero]:
        result["robustness"] = robustness(causal, len(start[plan.cause]) - len(used))
        forward = result.assign(**mix(causal)).loc[words.leading_row(result)]
        notes += [
            *wording.as_count(result),
            words.adjusted(plan.adjusted),
            *wording.directions(plan, forward),
        ]
        clear = forward["difference_low"] * forward["difference_high"] > 0
        if plan.mediators:
            result["robustness"] = np.nan
            notes.append(wording.front_door(plan.mediators))
        elif clear and not words.extrapolated(result):
            notes.append(wording.hidden_cause(forward["robustness"]))
    else:
        notes.append(
            f"The graph's arrows alone say that {plan.cause} cannot affect {plan.outcome}."
        )
    if gaps:
        notes.append(words.filled(gaps, len(filled)))
    result.attrs = {
        "answer": wording.headline(result),
        "rows": len(start[plan.cause]),
        "parent_sets": plan.parent_sets,
        "adjusted": plan.adjusted,
        "mediators": plan.mediators,
        "no_effect": plan.zero,
        "notes": [*cautions, *notes, *remarks, words.ASSUMPTION],
    }
    return result, cautions


def _arm_rows(table: Columns, settings: NDArray[Any], together: bool) -> Floats | None:
    """If the outcome is a label, how many rows show it at each setting."""
    if not table.outcome.levels:
        return None
    cause = table.values[table.cause.name][~table.gaps[table.outcome.name]]
    if together or not table.cause.levels:
        return np.full(len(settings), float(len(cause)))
    return np.asarray((cause == settings[:, None]).sum(axis=1).clip(1), float)


def _confounder_sets(plan: Plan) -> list[tuple[str, ...]]:
    shares: dict[tuple[str, ...], float] = defaultdict(float)
    for own, share in plan.shares.items():
        if not own.zero:
            shares[own.confounders + own.mediators] += share
    return sorted(shares, key=lambda own: -shares[own])[: OVERLAP_SETS if plan.probable else None]
