# permbn's posterior learner, allowing for hidden common causes.
_target_: permbn.Posterior
hidden: true
effort: 1
merge_copies: true
