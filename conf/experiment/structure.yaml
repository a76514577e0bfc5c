# @package _global_
# After section 6 of Tsamardinos and Borboudakis (2010): PC on one sample from each network. It skips a
# test whose table has fewer rows per cell than the power threshold.
study: Structure
networks: [alarm, insurance, hailfinder, child]  # files of network/, or BIF files
learners: null  # files of learner/, each with its own settings; null is PC with the keys below
tests: ${unless:${learners},[AG,AGh,PGF,PGA,PGE,PGM]}  # files of test/
measures: null  # files of measure/, or built-in columns, to add to the tables
sample_sizes: ${scaled.sample_sizes}  # within a repeat, each sample begins the next larger one
repeats: ${scaled.repeats}  # independent samples

# PC as the paper ran it, which is not permbn.PC's default.
alpha: 0.05  # the significance level
power_threshold: 2  # a test whose table has fewer rows per cell is skipped
max_depth: null  # the most columns that a test is given; null is no limit
merge_copies: false  # whether columns that recode each other become one node

# These power thresholds also run, at the sizes in sweep_sizes and in the first sweep_repeats repeats.
sweep_thresholds: ${scaled.sweep_thresholds}
sweep_sizes: [100, 500]
sweep_repeats: 5

scales:
  quick:
    sample_sizes: [50, 100, 200, 500, 1000]
    repeats: 5
    sweep_thresholds: null
  paper:
    sample_sizes: [50, 75, 100, 125, 150, 175, 200, 250, 300, 500, 700, 1000, 2500, 5000]
    repeats: 20
    sweep_thresholds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
