"""The fits of a number's noise, written plainly."""

import numpy as np
from scipy import integrate, optimize, stats
from scipy.special import logsumexp

STUDENT = stats.t(4)


def student_mode(design, outcome, precision):
    """The weights at which a ridge regression under Student noise is most probable."""

    def loss(guess):
        weights, scale = guess[:-1], np.exp(guess[-1])
        fit = STUDENT.logpdf((outcome - weights @ design) / scale).sum() - len(outcome) * guess[-1]
        return precision * (weights @ weights) / 2 - fit

    return optimize.minimize(loss, np.zeros(len(design) + 1)).x[:-1]


def spread_evidence(residuals, design, unit, widths):
    """The mode under the widest prior, its log likelihood, and each prior's Laplace integral."""

    def likelihood(weights):
        logs = weights @ design + np.log(unit)
        return (STUDENT.logpdf(residuals / np.exp(logs)) - logs).sum()

    def mode(width):
        return optimize.minimize(lambda w: w @ w / (2 * width) - likelihood(w), 0 * design[:, 0])

    information, unit_matrix = 8 / 7 * design @ design.T, np.eye(len(design))
    evidence = [
        -mode(width).fun
        - np.linalg.slogdet(unit_matrix + width * information)[1] / 2
        + np.log1p(width * information[0, 0]) / 2
        for width in widths
    ]
    weights = mode(widths[-1]).x
    return weights, likelihood(weights), logsumexp(evidence) - np.log(len(widths))


def shape_evidence(values, centre, scale, widths, cosines, grid):
    """Row by row, with the cosines straight between the grid's points, and masses by quadrature."""
    x, orders = (values - centre) / scale, np.arange(1, cosines + 1)[:, None]
    at_points = np.cos(orders * np.pi * (grid + 1) / 2) / orders
    at_rows = np.array([np.interp(x / np.sqrt(4 + x * x), grid, own) for own in at_points])
    fine = np.linspace(-1, 1, 50 * len(grid) - 49)
    shares = np.array([np.interp(fine, grid, own) for own in np.eye(len(grid))])
    masses = integrate.trapezoid(0.75 * (1 - fine**2) * shares, fine)

    def density(weights):
        total = logsumexp(weights @ at_points, b=masses)
        return masses * np.exp(weights @ at_points - total), total

    evidence = []
    for width in widths:

        def loss(weights, width=width):
            chances, total = density(weights)
            height = (weights @ at_rows).sum() - len(x) * total
            slope = at_rows.sum(axis=1) - len(x) * at_points @ chances
            return weights @ weights / (2 * width) - height, weights / width - slope

        found = optimize.minimize(loss, np.zeros(cosines), jac=True)
        curvature = len(x) * np.cov(at_points, aweights=density(found.x)[0], ddof=0)
        evidence.append(-found.fun - np.linalg.slogdet(np.eye(cosines) + width * curvature)[1] / 2)
        if evidence[-1] < max(evidence):
            break
    return (
        stats.t(4, centre, scale).logpdf(values).sum() + logsumexp(evidence) - np.log(len(widths))
    )
