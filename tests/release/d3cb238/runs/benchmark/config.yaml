study: permbn.studies.benchmark.study.Benchmark
experiment: benchmark
scale: quick
seed: 0
learners: [posterior, pc, pc-mixed, pgmpy-hc]
learner:
  pc: {_target_: permbn.PC, test: PGM, alpha: 0.05, power_threshold: 0, max_depth: 3,
    merge_copies: true, combine: null, fdr: null}
  pc-mixed: {_target_: permbn.PC, test: Mixed, alpha: 0.05, power_threshold: 0, max_depth: 3,
    merge_copies: true}
  pgmpy-hc: {_target_: permbn.learners.peers.pgmpy.PgmpyHillClimbing, score: bic-d}
  posterior: {_target_: permbn.Posterior, effort: 1, merge_copies: true}
networks: [survey, random, mixed-curved]
network:
  mixed-curved: {_target_: permbn.evaluation.mixed_networks.MixedNetwork, title: 'Mixed,
      curved', form: curved, nodes: 5, density: 1.5}
  random: {_target_: permbn.evaluation.random_networks.RandomNetwork, title: Random,
    nodes: 5, density: 1.5, levels: 3, strength: 1.5, max_parents: 4}
  survey: {source: survey, title: Survey}
sample_sizes: [100]
repeats: 2
missing: 0.0
held_out_rows: 100
smoothing: 0.1
jobs: 1
backend: {name: local}
