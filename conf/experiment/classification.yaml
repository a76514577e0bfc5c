# @package _global_
# A classifier is a structure, which says what each feature depends on, and a way to fit its tables. NB is
# naive Bayes. TAN adds a tree of features, chosen by conditional mutual information (CMI), by training
# accuracy (CR), or by that within an order of the features (OMI-CR). The tables maximise the likelihood
# (ML), the conditional likelihood of the class (CLL), or the margin between the true class and the next
# best (MM).
#
# ML, CLL and MM follow the manual of Pernkopf, Wohlmayr and Tschiatschek (2011), with its fixed number of
# steps. It does not state the MM objective, so ours is a reconstruction. Self-tuned models are those of
# `permbn fit`. They, the baselines and the best configuration are chosen on a fifth of the training rows,
# and then fitted on all. A linear baseline is listed under the structure whose cells are its 0/1 inputs.
# The support vector machine (SVM) with a radial kernel (RBF) takes the numbers uncut. A network sums a
# missing feature out, and a baseline fills in its commonest level or its mean.
#
# Accuracies are in percent, with exact 95% intervals. The log loss is minus the mean logarithm of the true
# class's probability. Calibration divides the log odds by a temperature, fitted on held-out training rows.
# The calibration error is the mean gap between the predicted class's probability and the accuracy, over ten
# bins. AUC is the area under the ROC curve of each class against the rest, averaged. Entries are the
# numbers in a model. Times are CPU seconds; a fit includes cutting, tuning and, if it is calibrated, its
# searches.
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
