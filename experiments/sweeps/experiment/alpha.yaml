# @package _global_
# How PC's errors move with the significance level.
#   permbn run --config-dir experiments/sweeps experiment=alpha
defaults: [structure, _self_]

sample_sizes: [100, 500]
sweep_thresholds: null

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      alpha: 0.001,0.01,0.05,0.1,0.2
