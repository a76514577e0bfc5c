# causal-learn's FCI.
_target_: CausalLearnFCI
test: gsq
alpha: 0.01
max_depth: 3
