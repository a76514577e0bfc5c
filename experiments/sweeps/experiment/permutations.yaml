# @package _global_
# How many permutations the fitted test needs. AGh and PGE are computed once for all points.
#   permbn run --config-dir experiments/sweeps experiment=permutations
defaults: [structure, _self_]

tests: [AGh, PGF, PGE]
sample_sizes: [100, 500]
sweep_thresholds: null

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      test.PGF.permutations: 3,10,30,100,300
