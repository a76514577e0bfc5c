"""The Cressie-Read power divergence test, as an example of a test of one's own."""

from dataclasses import dataclass

from scipy.special import chdtrc

import permbn


@dataclass(frozen=True)
class CressieRead(permbn.CountTest):
    """Pearson's statistic at power 1, and G as the power nears 0. The power must be positive."""

    power: float = 2 / 3

    def test_counts(self, tables, levels, alpha, rng):
        rows, columns = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
        expected = rows * columns / tables.sum(axis=(1, 2), keepdims=True)
        seen = tables > 0
        terms = tables[seen] * ((tables[seen] / expected[seen]) ** self.power - 1)
        # Rounding can take the statistic of a perfect fit below zero.
        statistic = max(0.0, 2 * terms.sum() / (self.power * (self.power + 1)))
        df = (((rows > 0).sum(axis=(1, 2)) - 1) * ((columns > 0).sum(axis=(1, 2)) - 1)).sum()
        p_value = chdtrc(df, statistic) if df else 1.0
        return permbn.CIResult.from_p(p_value, alpha, statistic=statistic, df=df)


if __name__ == "__main__":
    print(permbn.check_test(CressieRead()))
