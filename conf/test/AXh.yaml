_target_: permbn.Asymptotic
statistic: pearson
adjusted: true
