import numpy as np
import pytest
from posterior_twin import family_score

from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.nodes.likelihoods.dirichlet import DirichletScore


@pytest.mark.parametrize("rows", [7, 150, 4000])
@pytest.mark.parametrize("parents", [(), (3,), (1, 4), (5, 2, 4, 1)])
def test_every_neighbour_scores_as_its_plain_twin(rows, parents):
    # Skewed columns pass the largest look-up, and 60 levels take the sort into a second digit.
    rng = np.random.default_rng(rows)
    drawn = [rng.choice(k, rows, p=rng.dirichlet([0.7] * k)) for k in (3, 2, 4, 2, 60, 9)]
    drawn[0] = np.where(rng.random(rows) < 0.6, drawn[3], drawn[0])
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in drawn], np.int16)
    padded = np.array([[*parents, *[6] * (MAX_PARENTS - len(parents))]], np.int16)
    found = DirichletScore(codes).neighbours(np.zeros(1, np.int32), padded)[0]
    expected = [family_score(codes, 0, tuple(({*parents} ^ {c}) - {0})) for c in range(6)]
    # Each of up to 16 counts past the look-ups is within 1e-4.
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-3 if rows > 512 else 1e-8)
