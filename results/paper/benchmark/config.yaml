study: Benchmark
experiment: benchmark
scale: paper
seed: 0
networks: [alarm, insurance, hailfinder, child, hepar2, win95pts, water, barley, sachs,
  mildew, random, mixed-gaussian, mixed-linear, mixed-curved, mixed-skewed, noise-normal,
  noise-exponential, noise-uniform, noise-t3, noise-lognormal, noise-growing, tunnel,
  sachs-cells]
network:
  alarm: {source: alarm, title: ALARM}
  barley: {source: barley, title: Barley}
  child: {source: child, title: Child}
  hailfinder: {source: hailfinder, title: Hailfinder}
  hepar2: {source: hepar2, title: Hepar2}
  insurance: {source: insurance, title: Insurance}
  mildew: {source: mildew, title: Mildew}
  mixed-curved: {_target_: MixedNetwork, title: 'Mixed, curved', form: curved, nodes: 10,
    density: 1.5}
  mixed-gaussian: {_target_: MixedNetwork, title: Conditional Gaussian, form: gaussian,
    nodes: 10, density: 1.5}
  mixed-linear: {_target_: MixedNetwork, title: 'Mixed, linear', form: linear, nodes: 10,
    density: 1.5}
  mixed-skewed: {_target_: MixedNetwork, title: 'Mixed, skewed', form: skewed, nodes: 10,
    density: 1.5}
  noise-exponential: {_target_: LinearNetwork, title: Exponential noise, noise: exponential,
    nodes: 10, density: 1.3}
  noise-growing: {_target_: LinearNetwork, title: Growing noise, noise: growing, nodes: 10,
    density: 1.3}
  noise-lognormal: {_target_: LinearNetwork, title: Lognormal noise, noise: lognormal,
    nodes: 10, density: 1.3}
  noise-normal: {_target_: LinearNetwork, title: Normal noise, noise: normal, nodes: 10,
    density: 1.3}
  noise-t3: {_target_: LinearNetwork, title: Student's t3 noise, noise: t3, nodes: 10,
    density: 1.3}
  noise-uniform: {_target_: LinearNetwork, title: Uniform noise, noise: uniform, nodes: 10,
    density: 1.3}
  random: {_target_: RandomNetwork, title: Random, nodes: 30, density: 1.5, levels: 3,
    strength: 1.5, max_parents: 4}
  sachs-cells:
    title: Sachs's cells
    data: causal/sachs.csv.gz
    truth: pkc -> pka -> raf -> mek -> erk -> akt; pkc -> raf; pkc -> mek; pkc ->
      jnk; pkc -> p38; pka -> mek; pka -> erk; pka -> akt; pka -> jnk; pka -> p38;
      plc -> pip3 -> pip2; plc -> pip2
    where:
      condition: [cd3cd28, icam2]
    origin: real/sachs in the repository cmu-phil/example-causal-datasets
  sachs: {source: sachs, title: Sachs}
  tunnel:
    title: Light tunnel
    data: causal/tunnel.csv.gz
    truth: causal/tunnel-truth.csv
    where:
      condition: [reference]
    rows: 5000
    origin: the data set lt_interventions_standard_v1 of the Causal Chambers
  water: {source: water, title: Water}
  win95pts: {source: win95pts, title: Win95pts}
learners: [posterior, pc, bnlearn-tabu, bnlearn-tabu-bde, bnlearn-hc, bnlearn-pc,
  pyagrum-miic, flop, boss, direct-lingam]
learner:
  bnlearn-hc: {_target_: BnlearnGreedy, algorithm: hc, score: null}
  bnlearn-pc: {_target_: BnlearnPC, test: null, alpha: 0.05, max_depth: null}
  bnlearn-tabu-bde: {_target_: BnlearnGreedy, algorithm: tabu, score: bde}
  bnlearn-tabu: {_target_: BnlearnGreedy, algorithm: tabu, score: null}
  boss: {_target_: BOSS}
  direct-lingam: {_target_: DirectLiNGAM}
  flop: {_target_: FLOP, penalty: 2.0, restarts: 20}
  pc: {_target_: permbn.PC, test: PGM, alpha: 0.05, power_threshold: 0, max_depth: 3,
    merge_copies: true, combine: null, fdr: null}
  posterior: {_target_: permbn.Posterior, effort: 1, merge_copies: true}
  pyagrum-miic: {_target_: PyagrumMIIC}
tests: null
test:
  PGM: {_target_: permbn.Moments, statistic: g}
measures: null
measure: {}
sample_sizes: [100, 500, 5000]
repeats: 3
noise_sizes: [300, 3000]
real_sizes: [200, 1000]
real_repeats: 10
missing: 0.0
hidden: 0.0
held_out_rows: 5000
smoothing: 0.1
jobs: -1
backend: {name: local}
