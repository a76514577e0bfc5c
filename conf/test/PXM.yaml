_target_: permbn.Moments
statistic: pearson
