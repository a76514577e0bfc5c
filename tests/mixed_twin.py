"""The mixed test in plain NumPy, on one query's complete rows, with every matrix written out."""

from itertools import combinations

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


def hat_matrix(given):
    curves = [curve(given[name].to_numpy()) for name in given.select_dtypes(float)]
    labels = given.select_dtypes(exclude=float).assign(everyone=0)
    strata = labels.groupby(list(labels), observed=True).ngroup().to_numpy()
    design = [row for near, far, score, basis in curves for row in (near, far, score, *basis)]
    for a, b in combinations([score for _, _, score, _ in curves], 2):
        design += [a * b, a * a * b, a * b * b]
    for inside in strata == np.unique(strata)[:, None]:
        design.append(inside)
        for near, _, score, _ in curves if not inside.all() else ():
            design += [inside * near] * int(inside.sum() > 10 * len(curves))
            design += [inside * score**2] * int(inside.sum() > 20 * len(curves))
    basis = linalg.orth(np.array(design, float).T, 1e-11)
    return basis @ basis.T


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


def mixed_test(frame, x, y, given):
    """The statistic, the degrees of freedom and log p."""
    hat, curved = hat_matrix(frame[given]), not frame[given].select_dtypes(float).empty
    rest = np.eye(len(frame)) - hat
    u, v = (features(frame[name], rest, curved) for name in (x, y))
    weights = 1 / np.sqrt(np.maximum(np.diag(rest), 1e-9))
    products = (u[:, :, None] * v[:, None]).reshape(len(frame), -1) * weights[:, None]
    gram = products @ products.T
    mean, variance = np.trace(gram), 2 * ((gram**2).sum() - (np.diag(gram) ** 2).sum())
    floor = 0.8 * ((u**2).sum(axis=1) * weights) @ hat @ ((v**2).sum(axis=1) * weights)
    statistic, df = ((u.T @ v) ** 2).sum(), 2 * mean**2 / variance
    return len(frame) * statistic, df, stats.chi2.logsf(statistic * df / max(mean, floor), df)
