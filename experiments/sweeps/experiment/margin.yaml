# @package _global_
# The margin objective's kappa and lambda, scored on validation rows. The structure is learnt once.
#   permbn run --config-dir experiments/sweeps experiment=margin
defaults: [classification, _self_]

structures: [tan-cmi]
objectives: [mm]
trainings: [manual]
baselines: null
best: false
best_only: null
score_on: validation

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      lam: 0.01,0.05,0.2
      kappa: 0.05,0.5
