"""The marginal likelihoods of regressions: of a number exactly, and of a label by Laplace."""

import math

import numpy as np
import scipy
from numpy.typing import NDArray

from permbn.data.counting import Floats
from permbn.data.encoding import Codes

#: The prior variances of a weight, in units of the noise's: from a faint effect to a formula.
WIDTHS = np.geomspace(0.02, 1e5, 8)
#: The prior variances of a weight in log odds. The mode is found under the middle one.
LOGISTIC_WIDTHS = np.array([0.25, 2.0, 16.0])
_NEWTON_STEPS = 30


def normal_evidence(gram: Floats, rows: int | NDArray[np.intp]) -> Floats:
    """By width, the log marginal likelihood of the last variable of ``gram`` given the others.

    Weights are normal. The noise's variance is inverse gamma, of shape 1 and scale 1 / (1 + width),
    as a wider effect leaves less of a standardised variable. Leading axes are kept.
    """
    spectrum, axes = np.linalg.eigh(gram[..., :-1, :-1])
    spectrum = np.maximum(spectrum, 0)[..., None] * WIDTHS
    along = (gram[..., -1:, :-1] @ axes) ** 2
    residual = gram[..., -1:, -1] - (along @ (WIDTHS / (1 + spectrum)))[..., 0, :]
    half, scale = np.asarray(rows)[..., None] / 2, 1 / (1 + WIDTHS)
    fit = (
        scipy.special.gammaln(1 + half)
        + np.log(scale)
        - (1 + half) * np.log(scale + residual.clip(0) / 2)
    )
    return np.asarray(fit - half * math.log(2 * math.pi) - np.log1p(spectrum).sum(axis=-2) / 2)


def logistic_evidence(terms: Floats, labels: Codes, contrasts: Floats, scales: Floats) -> Floats:
    """By width, the log marginal likelihood of a multinomial logistic regression.

    Args:
        terms: ``[term, row]``.
        contrasts: ``[level, contrast]``: the log odds are a combination of these.
        scales: ``[contrast, term]`` multiplies each weight's prior standard deviation.
    """
    observed, precision = contrasts[labels].T, 1 / LOGISTIC_WIDTHS[1]
    products = np.einsum("ka,kb->abk", contrasts, contrasts)

    def fit(weights: Floats) -> tuple[float, Floats]:
        sums = (weights.reshape(scales.shape) * scales) @ terms
        odds = contrasts @ sums
        top = odds.max(axis=0)
        chances = np.exp(odds - top)
        totals = chances.sum(axis=0)
        return (observed * sums).sum() - (top + np.log(totals)).sum(), chances / totals

    weights = np.zeros(scales.size)
    likelihood, chances = fit(weights)
    for _ in range(_NEWTON_STEPS):
        means = contrasts.T @ chances
        slope = ((observed - means) @ terms.T * scales).ravel()
        spreads = products @ chances - means[:, None] * means
        blocks = [(row[:, None] * terms).reshape(scales.size, -1) @ terms.T for row in spreads]
        curvature = np.hstack(blocks) * scales.ravel() * scales.reshape(-1, 1)
        pull = slope - precision * weights
        step = np.linalg.solve(curvature + precision * np.eye(len(weights)), pull)
        if pull @ step < 0.1:  # The quadratic form below takes this last step.
            break
        height = likelihood - precision * (weights @ weights) / 2
        while True:
            moved = weights + step
            likelihood, chances = fit(moved)
            if likelihood - precision * (moved @ moved) / 2 >= height:
                break
            step /= 2
        weights = moved
    # The likelihood is taken as quadratic around the mode, and integrated under each prior.
    spectrum, axes = np.linalg.eigh(curvature)
    spectrum = np.maximum(spectrum, 0)[:, None] * LOGISTIC_WIDTHS
    bent = curvature @ weights
    gain = ((slope + bent) @ axes) ** 2 @ (LOGISTIC_WIDTHS / (1 + spectrum))
    at_zero = likelihood - (slope + bent / 2) @ weights
    return np.asarray(at_zero + (gain - np.log1p(spectrum).sum(axis=0)) / 2)
