_target_: permbn.Posterior
hidden: true
effort: 1
merge_copies: true
