_target_: permbn.ExactMean
statistic: pearson
