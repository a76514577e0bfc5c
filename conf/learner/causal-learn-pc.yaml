_target_: permbn.learners.peers.causal_learn.CausalLearnPC
test: gsq
alpha: 0.05
max_depth: null
