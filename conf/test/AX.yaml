# Pearson's statistic, compared with a chi-square distribution.
_target_: permbn.Asymptotic
statistic: pearson
adjusted: false
