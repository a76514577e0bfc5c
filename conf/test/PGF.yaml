# The likelihood ratio statistic G, compared with a chi-square fitted to its mean on permuted data.
_target_: permbn.Fitted
statistic: g
permutations: 100
