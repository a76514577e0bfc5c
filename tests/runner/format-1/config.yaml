study: toy_study.Toy
experiment: toy
scale: quick
seed: 0
sizes: [2, 3]
repeats: 2
factor: 1.0
source: abc
pause: 0.0
tests: null
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  AGh: {_target_: permbn.Asymptotic, statistic: g, adjusted: true}
  AX: {_target_: permbn.Asymptotic, statistic: pearson, adjusted: false}
  AXh: {_target_: permbn.Asymptotic, statistic: pearson, adjusted: true}
  FisherZ: {_target_: permbn.FisherZ}
  PGA: {_target_: permbn.Adjustable, statistic: g, permutations: 5000, delta: 0.99,
    dependent_below: 0.001, independent_above: 0.5}
  PGB: {_target_: permbn.Permutation, statistic: g, permutations: 5000, add_one: false}
  PGE: {_target_: permbn.ExactMean, statistic: g}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
  PXA: {_target_: permbn.Adjustable, statistic: pearson, permutations: 5000, delta: 0.99,
    dependent_below: 0.001, independent_above: 0.5}
  PXB: {_target_: permbn.Permutation, statistic: pearson, permutations: 5000, add_one: false}
  PXE: {_target_: permbn.ExactMean, statistic: pearson}
  PXF: {_target_: permbn.Fitted, statistic: pearson, permutations: 100}
  PXM: {_target_: permbn.Moments, statistic: pearson}
  Share: {_target_: toy_plugin.Share, power: 1}
jobs: 1
backend: {name: local}
