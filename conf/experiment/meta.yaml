# @package _global_
# Figures 4 and 5 of Tsamardinos and Borboudakis (2010): PC on several data sets with one structure.
study: Meta
networks: ${scaled.networks}
learners: null  # files of learner/, each with its own settings; null is PC with the keys below
tests: ${unless:${learners},[AG,AGh,PGF,PGM]}
measures: null  # files of measure/, or built-in columns, to add to the tables
collection_sizes: ${scaled.collection_sizes}
sample_sizes: ${scaled.sample_sizes}  # rows per data set
repeats: ${scaled.repeats}
variants: [identical, collapsed]
collapse_probability: 0.1

# PC as the paper ran it, which is not permbn.PC's default.
combine: fisher
alpha: 0.05
power_threshold: 2
max_depth: null
merge_copies: false

# These of `tests` stack the data sets' tables instead of combining p-values by Fisher's rule. The two
# ways are compared if collection_sizes has comparison_datasets and sample_sizes has comparison_size.
stratified_tests: [PGM]
comparison_baseline: PGF
comparison_datasets: 20
comparison_size: 50
comparison_thresholds: [0, 2]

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
