study: permbn.studies.meta.study.Meta
experiment: meta
scale: quick
seed: 0
networks: [survey]
network:
  survey: {source: survey, title: Survey}
tests: [AG, PGF, PGM]
test:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PGM: {_target_: permbn.Moments, statistic: g}
sample_sizes: [50]
repeats: 2
alpha: 0.05
power_threshold: 2.0
max_depth: null
merge_copies: false
collection_sizes: [3]
variants: [identical, collapsed]
collapse_probability: 0.5
combine: fisher
stratified_tests: [PGM]
comparison_baseline: PGF
comparison_datasets: 3
comparison_size: 50
comparison_thresholds: [0.0, 2.0]
mixed_size: 100
jobs: 1
backend: {name: local}
