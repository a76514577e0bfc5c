"""The score of a table with numbers or ordered labels: an average over each node's forms.

A label gives half of its weight to the Dirichlet mixture on binned parents. A number with a spike
is a label, which says whether a row is at the spike, and a regression on the other rows.
"""

import math

import numpy as np

from permbn.learners.posterior.score.base import Estimator, Scorer
from permbn.learners.posterior.score.estimates import PARTS, Estimates
from permbn.learners.posterior.score.labels import LabelScorer
from permbn.nodes.features import Features
from permbn.nodes.forms import BINS, Regressions, logistic_evidence
from permbn.nodes.likelihoods.layout import LEVELS, OUTCOME
from permbn.numerics.arrays import Codes, Floats, Ints, Positions
from permbn.numerics.bins import equal_groups
from permbn.numerics.threads import Map

#: The nats that are added to the estimates for a number and for a label. One that is too high gets
#: drawn and so corrected, and one that is too low may not.
OPTIMISM = (1.0, 2.0)
#: A table this many nats behind its logistic regression is not tried with a further parent.
BEHIND = 30
#: Bins are asked for a number's further parent only if they leave a stratum so many rows.
STRATUM_ROWS = 20


class MixedScore(Estimator):
    """An `Estimator` by regressions.

    Args:
        priors: see `Families`.
        earlier: the score of another imputation. A regression on unchanged columns is kept.
    """

    def __init__(
        self,
        features: Features,
        priors: Floats,
        earlier: Scorer | Estimator | None = None,
        map_: Map = map,
    ) -> None:
        codes, numbers = features.codes, features.numbers
        self._priors, self._features, self._estimates = priors, features, Estimates(features)
        self._fitted: dict[tuple[int, ...], list[float]] = {}
        if isinstance(earlier, MixedScore):
            same = features.unchanged_since(earlier._features) | {len(codes)}
            self._fitted = dict(item for item in earlier._fitted.items() if same >= {*item[0]})

        def binned(bins: int) -> LabelScorer:
            groups = codes.copy()
            for node, values in numbers.items():
                groups[node] = equal_groups(values, bins)
            return LabelScorer(groups, features.intervened)

        self._binned = [*map_(binned, BINS if 0 < len(numbers) < len(codes) else BINS[1:2])]
        self._numeric = features.layout.targets[:, OUTCOME] > 0
        self._levels = features.layout.targets[:, LEVELS]
        # Only the gain over the intercepts counts, so that a label's margin costs the same in its
        # regression as in the Dirichlet mixture.
        nodes = np.flatnonzero(~self._numeric & (self._levels > 0)).astype(np.int32)
        self._offsets = np.zeros(len(codes))
        alone = self._fit(nodes, np.zeros((len(nodes), 0), np.int16))[:, -1]
        self._offsets[nodes] = self._binned[0].roots[nodes] - alone
        sizes = [
            BINS[1] if node in numbers else features.levels(node) for node in range(len(codes))
        ]
        self._bins, self._most_strata = np.append(sizes, 1.0), max(codes.shape[1] / STRATUM_ROWS, 4)
        self.cost = int(100 + 600 * (self._levels > 0).mean()) * codes.shape[1] + 100_000

    def estimate(self, children: Ints, parents: Codes) -> tuple[Floats, Floats]:
        """See `Estimator.estimate`."""
        parts = self._own(children, parents)[:, None] + self._estimates.gains(children, parents)
        numeric = self._numeric[children]
        scores = parts[..., -1] + self._offsets[children, None]
        scores[numeric] += np.logaddexp(parts[numeric, :, 0], parts[numeric, :, 1])
        others = children[:, None] != np.arange(scores.shape[1])
        scores += others * np.where(numeric, *OPTIMISM)[:, None]
        if (labels := ~numeric).any():
            families = children[labels], parents[labels], scores[labels, children[labels]] - BEHIND
            binned = [own.neighbours(*families) for own in self._binned]
            mean = np.logaddexp.reduce(binned, axis=0) - math.log(len(binned))
            scores[labels] = np.logaddexp(scores[labels], mean) - math.log(2)
        with np.errstate(invalid="ignore"):  # A spike with too many weights rules a family out.
            gains = scores - scores[~others, None]
        doubts = np.fmin(abs(gains), np.inf)
        few = np.flatnonzero(numeric & (self._bins[parents].prod(axis=1) <= self._most_strata))
        if len(few):
            hinted, columns, fitted = self._hinted(children[few], parents[few], gains[few])
            scores[few[hinted], columns], doubts[few[hinted], columns] = fitted, 0
        return scores, doubts

    def _hinted(
        self, children: Ints, parents: Codes, estimated: Floats
    ) -> tuple[Positions, Positions, Floats]:
        """Fit the further parent whose gain by bins most exceeds its estimate, if it would lead.

        Estimates miss a parent that changes only the noise, or the effect of another.

        Returns:
            The families that have such a parent, those parents, and the scores with them.
        """
        families, priors = np.arange(len(children)), self._priors[children]
        binned = self._binned[len(self._binned) // 2].neighbours(children, parents)
        gains = binned - binned[families, children, None]
        excess = np.where(gains + priors > 0, gains - estimated, 0)
        excess[(parents[:, :, None] == np.arange(len(self._priors))).any(axis=1)] = 0
        hinted = np.flatnonzero((excess.max(axis=1) > 0) & (parents[:, -1] == len(self._priors)))
        best, larger = excess[hinted].argmax(axis=1), parents[hinted]
        larger[:, -1] = best
        parts = self._own(children[hinted], larger)
        return hinted, best, np.logaddexp(parts[:, 0], parts[:, 1]) + parts[:, 2]

    def _own(self, children: Ints, parents: Codes) -> Floats:
        """`_fit`, of those that are not known."""
        parents = np.sort(parents, axis=1)
        keys = [*map(tuple, np.column_stack([children, parents]).tolist())]
        if new := [at for at, key in enumerate(keys) if key not in self._fitted]:
            found = self._fit(children[new], parents[new]).tolist()
            self._fitted.update(zip(map(keys.__getitem__, new), found, strict=True))
        return np.array([self._fitted[key] for key in keys]).reshape(-1, PARTS)

    def _fit(self, children: Ints, parents: Codes) -> Floats:
        """``[family, part]``: the log of the mean marginal likelihood of its forms."""
        parts, numeric = np.zeros((len(children), PARTS)), self._numeric[children]
        parts[~numeric, -1] = -np.inf
        if numeric.any():
            forms = Regressions(self._features, children[numeric], parents[numeric]).evidence()
            parts[numeric, :2] = np.logaddexp.reduce(forms, axis=2)
        if (labelled := self._levels[children] > 0).any():
            forms = logistic_evidence(self._features, children[labelled], parents[labelled])[0]
            parts[labelled, -1] = np.logaddexp(*forms.T) - math.log(2)
        return parts
