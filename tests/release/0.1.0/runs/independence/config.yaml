study: permbn.studies.independence.study.Independence
experiment: independence
scale: quick
seed: 0
tests: [AG, PGB, PGF, PXE, PGM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  PGB: {_target_: permbn.Permutation, statistic: g, permutations: 5000, add_one: false}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
  PXE: {_target_: permbn.ExactMean, statistic: pearson}
domains: [2x2x4]
sample_sizes: [40]
draws: 2
samples: 3
alpha: 0.05
calibration_levels: [0.01, 0.05, 0.1]
baseline: PGF
rounds: 100
distinct_permutations: 100
jobs: 1
backend: {name: local}
