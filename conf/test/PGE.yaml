# The likelihood ratio statistic G, compared with a chi-square that has its exact mean over all permutations.
_target_: permbn.ExactMean
statistic: g
