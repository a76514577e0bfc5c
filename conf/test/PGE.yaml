_target_: permbn.ExactMean
statistic: g
