# @package _global_
# After section 7 of Tsamardinos and Borboudakis (2010): PC on several data sets with one structure.
# Identical data sets are separate samples. In a collapsed one, some variables have their neighbouring
# levels merged. PC tests each data set and combines the p-values by Fisher's rule, unless it is
# stratified: then it tests once, as if the data set were one more given variable.
#
# The method called mixed has a discrete data set, tested with PGM, and a continuous one, tested with
# FisherZ, and so twice the rows of either. The latter comes from a linear Gaussian model on the same
# graph, with unit noise and weights of either sign from 0.1 to 1. There the power threshold is 0.
study: Meta
networks: ${scaled.networks}  # fixed networks only
learners: null  # files of learner/, each with its own settings; null is PC with the keys below
tests: ${unless:${learners},[AG,AGh,PGF,PGM]}  # files of test/
measures: null  # files of measure/, or built-in columns, to add to the tables
collection_sizes: ${scaled.collection_sizes}  # how many data sets a graph is learned from
sample_sizes: ${scaled.sample_sizes}  # rows per data set
repeats: ${scaled.repeats}
variants: [identical, collapsed]  # collapsed data sets differ in their levels, so cannot be pooled
collapse_probability: 0.1  # that a variable's neighbouring levels are merged in a data set

# PC as the paper ran it, which is not permbn.PC's default.
combine: fisher  # Fisher's rule on the data sets' p-values, or stratified
alpha: 0.05  # the significance level
power_threshold: 2  # a test whose table has fewer rows per cell is skipped
max_depth: null  # the most columns that a test is given; null is no limit
merge_copies: false  # whether columns that recode each other become one node

# These of `tests` stack the data sets' tables instead of combining p-values by Fisher's rule. The two
# ways are compared if collection_sizes has comparison_datasets and sample_sizes has comparison_size.
stratified_tests: [PGM]
comparison_baseline: PGF  # under Fisher's rule
comparison_datasets: 20
comparison_size: 50
comparison_thresholds: [0, 2]  # power thresholds

mixed_size: 100  # rows of the continuous data set and of the discrete one; null leaves them out

scales:
  quick:
    networks: [sachs]  # small, with levels to collapse
    collection_sizes: [1, 20]
    sample_sizes: [50]
    repeats: 2
  paper:
    networks: [alarm, insurance, hailfinder, child]
    collection_sizes: [1, 2, 3, 4, 5, 7, 10, 15, 20]
    sample_sizes: [50, 100, 300, 500]
    repeats: 10
