# The likelihood ratio statistic G, compared with a chi-square distribution.
_target_: permbn.Asymptotic
statistic: g
adjusted: false
