study: Benchmark
experiment: benchmark
scale: quick
seed: 0
learners: [pc]
learner:
  pc: {_target_: permbn.PC, test: PGM, alpha: 0.05, power_threshold: 0, max_depth: 3,
    merge_copies: true, combine: null, fdr: null}
networks: [asia, noise-t3]
network:
  asia: {source: asia, title: Asia}
  noise-t3: {_target_: LinearNetwork, title: Student's t3 noise, noise: t3, nodes: 10,
    density: 1.3}
sample_sizes: [100]
repeats: 2
noise_sizes: null
real_sizes: null
real_repeats: null
missing: 0.0
held_out_rows: 100
smoothing: 0.1
jobs: 1
backend: {name: local}
