# The partial correlation test, for numbers that depend on each other linearly.
_target_: permbn.FisherZ
