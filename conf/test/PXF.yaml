_target_: permbn.Fitted
statistic: pearson
permutations: 100
