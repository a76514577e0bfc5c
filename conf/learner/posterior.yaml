_target_: permbn.Posterior
effort: 1
merge_copies: true
