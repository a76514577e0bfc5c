_target_: permbn.Fitted
statistic: g
permutations: 100
