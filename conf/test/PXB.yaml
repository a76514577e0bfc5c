_target_: permbn.Permutation
statistic: pearson
permutations: 5000
add_one: false  # the paper's estimate, hits / B
