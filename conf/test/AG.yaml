_target_: permbn.Asymptotic
statistic: g
adjusted: false
