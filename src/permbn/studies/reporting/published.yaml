# Tsamardinos and Borboudakis (2010), "Permutation Testing Improves Bayesian Network Learning":
# what was run, and what was found. Only verdicts, captions and the marks in figures read this file.
tests:
  AG: {_target_: permbn.Asymptotic, statistic: g, adjusted: false}
  AX: {_target_: permbn.Asymptotic, statistic: pearson, adjusted: false}
  AGh: {_target_: permbn.Asymptotic, statistic: g, adjusted: true}
  AXh: {_target_: permbn.Asymptotic, statistic: pearson, adjusted: true}
  PGB: {_target_: permbn.Permutation, statistic: g, permutations: 5000}
  PXB: {_target_: permbn.Permutation, statistic: pearson, permutations: 5000}
  PGF: {_target_: permbn.Fitted, statistic: g, permutations: 100}
  PXF: {_target_: permbn.Fitted, statistic: pearson, permutations: 100}
  PGA: {_target_: permbn.Adjustable, statistic: g, permutations: 5000, delta: 0.99, dependent_below: 0.001, independent_above: 0.5}
networks: [alarm, insurance, hailfinder, child]
search: {alpha: 0.05, power_threshold: 2, max_depth: null, merge_copies: false}

independence:  # sections 4 and 5
  domains: [2x2x2, 2x2x4, 2x2x8, 4x4x4, 4x4x16, 4x4x32]
  sample_sizes: [20, 40, 60, 80, 100, 150, 200, 300, 500]
  draws: 20
  samples: 25
  auc: {AG: 0.6432, AX: 0.6197, AGh: 0.6548, AXh: 0.5918, PGB: 0.6766, PXB: 0.6749, PGF: 0.6744, PXF: 0.6718}
  pgf_lead:  # AUC x 100
    AG: [2.85, 3.39]
    AX: [5.18, 5.76]
    AGh: [1.75, 2.16]
    AXh: [7.91, 8.61]
    PGB: [-0.34, -0.10]
    PXB: [-0.19, 0.07]
    PXF: [0.037, 0.16]  # as printed, although the two AUCs above differ by 0.26
  negligible_lead: 0.4  # "less than 0.4% AUC ... a good trade-off"
  smallest_gain: 1.75  # "improvements range from at least 1.75%"
  hardest_domain: 4x4x32
  calibrated_from: {PGB: 60, PGF: 150}
  distinct_permutations: 10000
  distinct_percent: {20: 0.01, 40: 0.06, 100: 3, 150: 12}
  cost: {PGF: [10, 20], PGB: [500, 700], PXB: [500, 700]}

structure:  # section 6
  sample_sizes: [50, 75, 100, 125, 150, 175, 200, 250, 300, 500, 700, 1000, 2500, 5000]
  repeats: 20
  pga_permutations: 450
  # The paper gives these in two parts: 61 + 23 and 31 + 23.
  hailfinder: {n: 500, errors: {AGh: 84, AG: 54}}
  pgf_ahead: p < 0.0001

meta:  # section 7
  collection_sizes: [1, 2, 3, 4, 5, 7, 10, 15, 20]
  sample_sizes: [50, 100, 300, 500]
  repeats: 10
  collapse_probability: 0.1
  collapsed_gap: [6, 9]

# Test accuracy by method and structure. MM is from Peharz, Tschiatschek and Pernkopf (ICML 2013),
# and the rest from Pernkopf and Bilmes (JMLR 2010).
classification:
  usps:
    test_rows: 3000
    accuracy:
      ml: {nb: 87.10, tan-cmi: 91.90, tan-omi-cr: 92.40, tan-cr: 92.57}
      cll: {nb: 93.67, tan-cmi: 94.87, tan-omi-cr: 94.90, tan-cr: 95.83}
      mm: {nb: 94.89, tan-cmi: 95.77}
      rbf: {"": 97.86}
  mnist:
    test_rows: 10000
    accuracy:
      ml: {nb: 83.73, tan-cmi: 91.28, tan-omi-cr: 92.01, tan-cr: 92.58}
      cll: {nb: 91.70, tan-cmi: 93.80, tan-omi-cr: 93.39, tan-cr: 93.94}
      rbf: {"": 96.40}
