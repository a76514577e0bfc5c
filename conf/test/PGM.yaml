_target_: permbn.Moments
statistic: g
