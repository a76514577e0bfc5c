# causal-learn's PC.
_target_: CausalLearnPC
test: gsq
alpha: 0.05
max_depth: null
