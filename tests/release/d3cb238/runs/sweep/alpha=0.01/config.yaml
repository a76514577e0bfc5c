study: permbn.studies.structure.study.Structure
experiment: structure
scale: quick
seed: 0
networks: [asia]
network:
  asia: {source: asia, title: Asia}
tests: [AG, PGM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  PGM: {_target_: permbn.Moments, statistic: g}
sample_sizes: [100]
repeats: 2
alpha: 0.01
power_threshold: 2.0
max_depth: null
merge_copies: false
learners: null
learner: {}
sweep_thresholds: null
sweep_sizes: [100, 500]
sweep_repeats: 5
jobs: 1
backend: {name: local}
