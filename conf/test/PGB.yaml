_target_: permbn.Permutation
statistic: g
permutations: 5000
add_one: false  # the paper's estimate, hits / B
