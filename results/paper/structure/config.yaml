study: Structure
experiment: structure
scale: paper
seed: 0
networks: [alarm, insurance, hailfinder, child]
network:
  alarm: {source: alarm, title: ALARM}
  child: {source: child, title: Child}
  hailfinder: {source: hailfinder, title: Hailfinder}
  insurance: {source: insurance, title: Insurance}
learners: null
learner: {}
tests: [AG, AGh, PGF, PGA, PGE, PGM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  AGh: {_target_: permbn.Asymptotic, statistic: g, adjusted: true}
  PGA: {_target_: permbn.Adjustable, statistic: g, permutations: 5000, delta: 0.99,
    dependent_below: 0.001, independent_above: 0.5}
  PGE: {_target_: permbn.ExactMean, statistic: g}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
measures: null
measure: {}
sample_sizes: [50, 75, 100, 125, 150, 175, 200, 250, 300, 500, 700, 1000, 2500, 5000]
repeats: 20
alpha: 0.05
power_threshold: 2.0
max_depth: null
merge_copies: false
sweep_thresholds: [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0,
  13.0, 14.0, 15.0]
sweep_sizes: [100, 500]
sweep_repeats: 5
jobs: -1
backend: {name: local}
