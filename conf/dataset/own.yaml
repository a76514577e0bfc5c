# Your own table: 'datasets=[own]' dataset.own.train=FILE dataset.own.target=COLUMN
title: null  # null is the name of the training file
train: null  # a table, or a .mat file with the MMBN manual's Samples
test: null  # null holds out a quarter of each class
target: null  # the column of classes
manual: usps  # or mnist: whose kappa, lam and steps the manual training borrows
# The flags of `permbn fit`, as TableOptions declares them. Hydra overrides only listed keys.
header: null
skip: 0
sheet: null
encoding: null
separator: null
quotes: null
decimal: null
missing: [NA, "?"]
counts: null
case: null
columns: []
drop: []
categorical: []
keep_rows: false
