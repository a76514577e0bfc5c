# Pearson's statistic, compared with a chi-square fitted to its mean on permuted data.
_target_: permbn.Fitted
statistic: pearson
permutations: 100
