"""The mixed test in plain NumPy, on one query's complete rows, with every matrix written out."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import interpolate, linalg, stats


def scores(values):
    return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))


def centred(values):
    return values - np.quantile(values, 0.5, method="inverted_cdf")


def curve(values):
    """The values within and beyond their fences, their scores, and SciPy's natural splines."""
    n, knots = len(values), np.unique(values)
    count, reach = min(round(2.4 * n**0.2), 8), stats.norm.isf(0.3 / n**0.5)
    if len(knots) > count:
        knots = np.quantile(knots, stats.norm.cdf(np.linspace(-reach, reach, count)))
    near = values.clip(2 * knots[0] - knots[-1], 2 * knots[-1] - knots[0])
    spline = interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = near.clip(knots[0], knots[-1])
    basis = spline(inside) + spline(inside, 1) * (near - inside)[:, None]
    return near, values - near, centred(scores(values)), basis.T


def design_of(curves, strata):
    design = [row for near, far, score, basis in curves for row in (near, far, score, *basis)]
    for a, b in combinations([score for _, _, score, _ in curves], 2):
        design += [a * b, a * a * b, a * b * b]
    for inside in strata == np.unique(strata)[:, None]:
        design.append(inside)
        for near, _, score, _ in curves if not inside.all() else ():
            design += [inside * near] * int(inside.sum() > 10 * len(curves))
            design += [inside * score**2] * int(inside.sum() > 20 * len(curves))
    return design


def features(column, rest, curved):
    if getattr(column.dtype, "ordered", False):
        column = column.cat.codes.astype(float)
    if column.dtype == float:
        scales = [centred(scores(column)), centred(column.to_numpy())][: 1 + curved]
        residual = rest @ min(scales, key=lambda own: abs(rest @ own).sum() / abs(own).sum())
        bounded = residual / np.hypot(residual, 2.5 * abs(residual).mean())
        return np.linalg.qr(rest @ np.column_stack([bounded, bounded**2]))[0] * [1, 0.6]
    commonest = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    indicators = pd.get_dummies(column)[commonest.index[1:16]].to_numpy(float)
    basis, triangle = np.linalg.qr(rest @ indicators)
    return basis * np.sqrt(np.minimum(np.diag(triangle) ** 2 / indicators.sum(axis=0) / 0.5, 1))


def compare(u, v, rest):
    """The statistic, the degrees of freedom and log p."""
    n, hat = len(rest), np.eye(len(rest)) - rest
    weights = 1 / np.sqrt(np.maximum(np.diag(rest), 1e-9))
    products = (u[:, :, None] * v[:, None]).reshape(n, -1) * weights[:, None]
    gram = products @ products.T
    mean, variance = np.trace(gram), 2 * ((gram**2).sum() - (np.diag(gram) ** 2).sum())
    floor = 0.8 * ((u**2).sum(axis=1) * weights) @ hat @ ((v**2).sum(axis=1) * weights)
    statistic, df = ((u.T @ v) ** 2).sum(), 2 * mean**2 / variance
    return n * statistic, df, stats.chi2.logsf(statistic * df / max(mean, floor), df)


def is_suspect(u, v, log_p, numbers, strata):
    n, share, sizes = len(u), 0, np.bincount(strata)[strata]
    blocks = np.where((sizes >= 60) & (sizes < n), strata + 1, 0)
    for score in numbers:
        bins = np.clip(8 * score + 32, 0, 63).astype(int)
        for own in [bins, bins + 64 * blocks][: 1 + blocks.any()]:
            same, usual = own == own[:, None], len(set(own)) / n
            between = u.T @ (same / same.sum(axis=0)) @ v
            excess = (between * (u.T @ v)).sum() / ((u.T @ v) ** 2).sum() - usual
            share += max(excess, 0) / (1 - usual)
    return log_p < np.log(0.1) and share > 0.25 * (1 - np.sqrt(np.log(0.1) / log_p))


def clearest_jump(u, v, rest, numbers, strata):
    """A step and a change of slope, by trying every threshold; or nothing."""
    best, found = 16, []
    for score, inside in product(numbers, [strata >= 0, *(strata == np.unique(strata)[:, None])]):
        cuts = np.unique(score[inside])[1:]
        if inside.sum() < 20 or not len(cuts):
            continue
        steps, evidence = inside * (score >= cuts[:, None]), 0
        for own in u, v:
            squares = own[inside] ** 2
            variances = np.max([(own**2).mean(0), squares.mean(0), squares.max(0) / 8], axis=0)
            evidence += ((steps @ own) ** 2 / variances).max(axis=1)
        left = ((steps @ rest) ** 2).sum(axis=1)
        evidence = (left > 0.5) * evidence / np.maximum(left, 0.5)
        if evidence.max() > best:
            best, k = evidence.max(), evidence.argmax()
            found = [steps[k], steps[k] * (score - cuts[k])]
    return found


def mixed_test(frame, x, y, given):
    """The statistic, the degrees of freedom and log p; and how many jumps were added."""
    curves = [curve(frame[name].to_numpy()) for name in frame[given].select_dtypes(float)]
    labels = frame[given].select_dtypes(exclude=float).assign(everyone=0)
    strata = labels.groupby(list(labels), observed=True).ngroup().to_numpy()
    design, numbers = design_of(curves, strata), [score for _, _, score, _ in curves]
    for jumps in range(1 + min((len(frame) - len(set(strata))) // 20, 12)):
        basis = linalg.orth(np.array(design, float).T, 1e-11)
        rest = np.eye(len(frame)) - basis @ basis.T
        u, v = (features(frame[name], rest, bool(curves)) for name in (x, y))
        result = compare(u, v, rest)
        sought = jumps or is_suspect(u, v, result[2], numbers, strata)
        if not (sought and (jump := clearest_jump(u, v, rest, numbers, strata))):
            break
        design += jump
    return result, jumps
