# The likelihood ratio statistic G, compared with a chi-square whose degrees of freedom leave out empty rows and columns.
_target_: permbn.Asymptotic
statistic: g
adjusted: true
