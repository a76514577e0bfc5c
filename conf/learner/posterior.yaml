# permbn's learner that averages over graphs, and gives each edge a probability.
_target_: permbn.Posterior
effort: 1
merge_copies: true
