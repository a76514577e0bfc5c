study: permbn.studies.structure.study.Structure
experiment: structure
scale: quick
seed: 0
networks: [asia]
network:
  asia: {source: asia, title: Asia}
tests: [AG, PGA, PGF, PGM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  PGA: {_target_: permbn.Adjustable, statistic: g, permutations: 5000, delta: 0.99,
    dependent_below: 0.001, independent_above: 0.5}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
sample_sizes: [100]
repeats: 2
alpha: 0.05
power_threshold: 2.0
max_depth: null
merge_copies: false
sweep_thresholds: [0.0, 5.0]
sweep_sizes: [100]
sweep_repeats: 1
jobs: 1
backend: {name: local}
