study: Independence
experiment: independence
scale: paper
seed: 0
tests: [AG, AX, AGh, AXh, PGB, PXB, PGF, PXF, PGE, PXE, PGM, PXM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  AGh: {_target_: permbn.Asymptotic, statistic: g, adjusted: true}
  AX: {_target_: permbn.Asymptotic, statistic: pearson, adjusted: false}
  AXh: {_target_: permbn.Asymptotic, statistic: pearson, adjusted: true}
  FisherZ: {_target_: permbn.FisherZ}
  Mixed: {_target_: permbn.Mixed}
  PGB: {_target_: permbn.Permutation, statistic: g, permutations: 5000, add_one: true}
  PGE: {_target_: permbn.ExactMean, statistic: g}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
  PXB: {_target_: permbn.Permutation, statistic: pearson, permutations: 5000, add_one: true}
  PXE: {_target_: permbn.ExactMean, statistic: pearson}
  PXF: {_target_: permbn.Fitted, statistic: pearson, permutations: 100}
  PXM: {_target_: permbn.Moments, statistic: pearson}
domains: [2x2x2, 2x2x4, 2x2x8, 4x4x4, 4x4x16, 4x4x32]
sample_sizes: [20, 40, 60, 80, 100, 150, 200, 300, 500]
draws: 20
samples: 25
alpha: 0.05
calibration_levels: [0.01, 0.05, 0.1]
baseline: PGF
rounds: 10000
distinct_permutations: 10000
mixed_scenarios: [linear, curved, two-curves, labels, label-number, skewed, variances,
  outliers, scales, jump]
mixed_tests: [Mixed, FisherZ, PGM]
mixed_sizes: [100, 200, 500, 2000]
mixed_samples: 100
mixed_correlation: 0.2
jobs: -1
backend: {name: local}
