# Pearson's statistic, compared with its values on permuted data, drawn only until the decision is clear.
_target_: permbn.Adjustable
statistic: pearson
permutations: 5000
delta: 0.99
dependent_below: 0.001
independent_above: 0.5
