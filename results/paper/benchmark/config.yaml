study: permbn.studies.benchmark.study.Benchmark
experiment: benchmark
scale: paper
seed: 0
learners: [posterior, pc, bnlearn-tabu, bnlearn-tabu-bde, bnlearn-hc, bnlearn-pc,
  pyagrum-miic]
learner:
  bnlearn-hc: {_target_: permbn.learners.peers.bnlearn.BnlearnGreedy, algorithm: hc,
    score: null}
  bnlearn-pc: {_target_: permbn.learners.peers.bnlearn.BnlearnPC, test: null, alpha: 0.05,
    max_depth: null}
  bnlearn-tabu: {_target_: permbn.learners.peers.bnlearn.BnlearnGreedy, algorithm: tabu,
    score: null}
  bnlearn-tabu-bde: {_target_: permbn.learners.peers.bnlearn.BnlearnGreedy, algorithm: tabu,
    score: bde}
  pc: {_target_: permbn.PC, test: PGM, alpha: 0.05, power_threshold: 0, max_depth: 3,
    merge_copies: true, combine: null, fdr: null}
  posterior: {_target_: permbn.Posterior, effort: 1, merge_copies: true}
  pyagrum-miic: {_target_: permbn.learners.peers.pyagrum.PyagrumMIIC}
networks: [alarm, insurance, hailfinder, child, hepar2, win95pts, water, barley, sachs,
  mildew, random, mixed-gaussian, mixed-linear, mixed-curved, mixed-skewed]
network:
  alarm: {source: alarm, title: ALARM}
  barley: {source: barley, title: Barley}
  child: {source: child, title: Child}
  hailfinder: {source: hailfinder, title: Hailfinder}
  hepar2: {source: hepar2, title: Hepar2}
  insurance: {source: insurance, title: Insurance}
  mildew: {source: mildew, title: Mildew}
  mixed-curved: {_target_: permbn.evaluation.mixed_networks.MixedNetwork, title: 'Mixed,
      curved', form: curved, nodes: 10, density: 1.5}
  mixed-gaussian: {_target_: permbn.evaluation.mixed_networks.MixedNetwork, title: Conditional
      Gaussian, form: gaussian, nodes: 10, density: 1.5}
  mixed-linear: {_target_: permbn.evaluation.mixed_networks.MixedNetwork, title: 'Mixed,
      linear', form: linear, nodes: 10, density: 1.5}
  mixed-skewed: {_target_: permbn.evaluation.mixed_networks.MixedNetwork, title: 'Mixed,
      skewed', form: skewed, nodes: 10, density: 1.5}
  random: {_target_: permbn.evaluation.random_networks.RandomNetwork, title: Random,
    nodes: 30, density: 1.5, levels: 3, strength: 1.5, max_parents: 4}
  sachs: {source: sachs, title: Sachs}
  water: {source: water, title: Water}
  win95pts: {source: win95pts, title: Win95pts}
sample_sizes: [100, 500, 5000]
repeats: 3
missing: 0.0
held_out_rows: 5000
smoothing: 0.1
jobs: -1
backend: {name: local}
