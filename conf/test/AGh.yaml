_target_: permbn.Asymptotic
statistic: g
adjusted: true
