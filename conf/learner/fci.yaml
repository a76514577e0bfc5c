# permbn's FCI, which is PC extended to allow for hidden common causes.
_target_: permbn.FCI
test: auto
alpha: 0.05
power_threshold: 0
max_depth: 3
merge_copies: true
