# permbn's PC, which removes an edge when a test finds its ends independent.
_target_: permbn.PC
test: PGM
alpha: 0.05
power_threshold: 0
max_depth: 3
merge_copies: true
combine: null
fdr: null
