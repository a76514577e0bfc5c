# Pearson's statistic, compared with a scaled chi-square that has its exact mean and variance over all permutations.
_target_: permbn.Moments
statistic: pearson
