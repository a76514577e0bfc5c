# @package _global_
# Generative and discriminative Bayesian network classifiers (Pernkopf et al., 2011).
study: Classification
datasets: ${scaled.datasets}  # files of dataset/; `own` is a table of yours
structures: ${scaled.structures}  # naive Bayes, and three searches for a tree of features
objectives: [ml, cll, mm]  # maximum likelihood, conditional likelihood, maximum margin
trainings: [manual, auto]  # the MMBN manual's fixed settings; self-tuned, as by `permbn fit`
baselines: [logistic, svm, rbf]  # svm is linear, and rbf an SVM with a radial kernel; null for none
baseline_structure: tan-cmi  # the linear baselines get a 0/1 column for each cell of its tables
best: true  # also choose a structure and an objective on validation rows
best_only: ${scaled.best_only}  # data sets that get nothing but that choice
score_on: test  # or validation, a fifth of the training rows: for sweeps that choose a setting
calibrate: true  # give self-tuned MM a temperature, fitted on held-out training rows
missing_shares: [0.2, 0.4, 0.6, 0.8]  # of the test cells to hide; null for none

# For the manual training. null takes the value from the tables below.
kappa: null  # the width of the MM objective's smoothed hinge
lam: null  # the manual's lambda: one over the log odds that each row should reach
iterations: null  # steps of conjugate gradients
manual:
  usps:
    nb: {kappa: 0.075, lam: 0.05, mm_iterations: 29, cll_iterations: 33}
    tan-cmi: {kappa: 0.05, lam: 0.07, mm_iterations: 28, cll_iterations: 53}
    tan-omi-cr: {kappa: 0.01, lam: 0.06, mm_iterations: 17, cll_iterations: 30}
    tan-cr: {kappa: 0.075, lam: 0.05, mm_iterations: 21, cll_iterations: 43}
  mnist:
    nb: {kappa: 0.025, lam: 0.2, mm_iterations: 47, cll_iterations: 43}
    tan-cmi: {kappa: 0.075, lam: 0.1, mm_iterations: 39, cll_iterations: 17}
    tan-omi-cr: {kappa: 0.25, lam: 0.075, mm_iterations: 33, cll_iterations: 24}
    tan-cr: {kappa: 0.05, lam: 0.1, mm_iterations: 34, cll_iterations: 21}

scales:
  quick:
    datasets: [digits]
    structures: [nb, tan-cmi]
    best_only: null
  paper:
    datasets: [usps, mnist, mnist-means]
    structures: [nb, tan-cmi, tan-omi-cr, tan-cr]
    best_only: [mnist-means]
