study: permbn.studies.classification.study.Classification
experiment: classification
scale: quick
seed: 0
datasets: [digits]
dataset:
  digits: {title: scikit-learn digits, digits: digits, manual: usps}
structures: [tan-cmi]
objectives: [ml, cll, mm]
trainings: [manual]
baselines: null
baseline_structure: tan-cmi
best: false
best_only: null
score_on: test
missing_shares: [0.4]
kappa: null
lam: null
iterations: 2
manual:
  usps:
    nb: {kappa: 0.075, lam: 0.05, mm_iterations: 29.0, cll_iterations: 33.0}
    tan-cmi: {kappa: 0.05, lam: 0.07, mm_iterations: 28.0, cll_iterations: 53.0}
    tan-omi-cr: {kappa: 0.01, lam: 0.06, mm_iterations: 17.0, cll_iterations: 30.0}
    tan-cr: {kappa: 0.075, lam: 0.05, mm_iterations: 21.0, cll_iterations: 43.0}
  mnist:
    nb: {kappa: 0.025, lam: 0.2, mm_iterations: 47.0, cll_iterations: 43.0}
    tan-cmi: {kappa: 0.075, lam: 0.1, mm_iterations: 39.0, cll_iterations: 17.0}
    tan-omi-cr: {kappa: 0.25, lam: 0.075, mm_iterations: 33.0, cll_iterations: 24.0}
    tan-cr: {kappa: 0.05, lam: 0.1, mm_iterations: 34.0, cll_iterations: 21.0}
jobs: 1
backend: {name: local}
