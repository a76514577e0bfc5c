# permbn's PC, with a test for labels and numbers.
_target_: permbn.PC
test: Mixed
alpha: 0.05
power_threshold: 0
max_depth: 3
merge_copies: true
