# @package _global_
# After sections 4 and 5 of Tsamardinos and Borboudakis (2010). A is tested against B, both alone (a
# marginal test) and given C (a conditional one). In the fork A <- C -> B they are independent only
# given C, and in the collider A -> C <- B only alone, so half of the null hypotheses are true. A
# domain, such as 4x4x32, gives the levels of A, B and C. Each draw of the probabilities gives several
# samples, which all tests share.
#
# The AUC is how often a test gives a true null a larger p-value than a false one. Its intervals are
# over the draws. The paper's permutation test swaps single p-values, and so takes the networks as
# given. A test is liberal if it rejects a true null more often than alpha, and conservative if less. A
# permutation test is conservative where few of its permuted statistics are distinct.
#
# With numbers beside labels, a test of labels gets each number in equally filled bins, and a test of
# numbers gets labels as integer codes. Rejecting a false null is a merit only where a test rejects true
# ones at about alpha.
study: Independence
tests: [AG, AX, AGh, AXh, PGB, PXB, PGF, PXF, PGE, PXE, PGM, PXM]  # any that give a p-value
domains: ${scaled.domains}  # the numbers of levels of A, B and C. A is tested against B, alone and given C
sample_sizes: ${scaled.sample_sizes}
draws: ${scaled.draws}  # of each network's parameters
samples: ${scaled.samples}  # per draw and size
alpha: 0.05  # passed to the tests; the tables use calibration_levels
calibration_levels: [0.01, 0.05, 0.1]  # at which rejections of a true null are counted
baseline: PGF  # the others' AUCs are compared with this test's
rounds: 10000  # of that paired permutation test
distinct_permutations: 10000  # among which distinct statistics are counted; null leaves that out

# Not in the paper: the tests on numbers beside labels. mixed_scenarios=null leaves it out.
mixed_scenarios: [linear, curved, two-curves, labels, label-number, skewed, variances, outliers, scales,
                  jump]
mixed_tests: [Mixed, FisherZ, PGM]  # a test of labels gets each number in three bins
mixed_sizes: ${oc.select:scaled.mixed_sizes,[100]}  # rows
mixed_samples: ${oc.select:scaled.mixed_samples,25}  # per draw and size
mixed_correlation: 0.2  # of the noises of X and Y, where the null is false

scales:
  quick:
    domains: [4x4x32]
    sample_sizes: [60, 500]
    draws: 2
    samples: 5
    mixed_sizes: [100, 500]
    mixed_samples: 25
  paper:
    domains: [2x2x2, 2x2x4, 2x2x8, 4x4x4, 4x4x16, 4x4x32]
    sample_sizes: [20, 40, 60, 80, 100, 150, 200, 300, 500]
    draws: 20
    samples: 25
    mixed_sizes: [100, 200, 500, 2000]
    mixed_samples: 100
