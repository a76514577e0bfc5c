study: Meta
experiment: meta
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
tests: [AG, AGh, PGF, PGM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  AGh: {_target_: permbn.Asymptotic, statistic: g, adjusted: true}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
measures: null
measure: {}
sample_sizes: [50, 100, 300, 500]
repeats: 10
alpha: 0.05
power_threshold: 2.0
max_depth: null
merge_copies: false
collection_sizes: [1, 2, 3, 4, 5, 7, 10, 15, 20]
variants: [identical, collapsed]
collapse_probability: 0.1
combine: fisher
stratified_tests: [PGM]
comparison_baseline: PGF
comparison_datasets: 20
comparison_size: 50
comparison_thresholds: [0.0, 2.0]
mixed_size: 100
jobs: -1
backend: {name: local}
