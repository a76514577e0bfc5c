study: Classification
experiment: classification
scale: paper
seed: 0
datasets: [usps, mnist, mnist-means]
dataset:
  mnist-means: {title: 'MNIST, 2x2 means', digits: mnist-means, manual: mnist}
  mnist: {title: MNIST, digits: mnist, manual: mnist}
  usps: {title: USPS, digits: usps, manual: usps}
structures: [nb, tan-cmi, tan-omi-cr, tan-cr]
objectives: [ml, cll, mm]
trainings: [manual, auto]
baselines: [logistic, svm, rbf]
baseline_structure: tan-cmi
best: true
best_only: [mnist-means]
score_on: test
missing_shares: [0.2, 0.4, 0.6, 0.8]
kappa: null
lam: null
iterations: null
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
calibrate: true
jobs: -1
backend: {name: local}
