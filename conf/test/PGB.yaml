# The likelihood ratio statistic G, compared with its values on permuted data.
_target_: permbn.Permutation
statistic: g
permutations: 5000
add_one: true  # (hits + 1) / (B + 1). false gives the paper's estimate, hits / B
