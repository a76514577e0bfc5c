# Pearson's statistic, compared with a chi-square that has its exact mean over all permutations.
_target_: permbn.ExactMean
statistic: pearson
