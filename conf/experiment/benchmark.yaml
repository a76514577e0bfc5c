# @package _global_
# Each method gets n rows drawn from a known network, and its graph is compared with the true one.
# Within a repeat, every method sees the same rows. Tables show a mean and its standard error over
# repeats. The samples of a real table may overlap. The paper's four networks are those of Tsamardinos
# and Borboudakis (2010).
#
# Errors are the extra plus the missing edges of the skeleton, which is the graph without its
# directions. Errors up to copies are counted after merging each node that only recodes its parent into
# it, as no data can tell which of the two has an edge. The structural Hamming distance adds the shared
# edges whose direction differs between the two equivalence classes. Precision is the share of found
# edges, or arrows, that are true, and recall the share of true ones that are found. The log likelihood
# is of further rows, in nats per row. CPU seconds leave out compiling, and starting another library.
#
# Where nodes are hidden, or a learner allows hidden causes, the truth is the partial ancestral graph of
# the nodes that are seen. Wrong marks are the ends of edges that differ from its own. A false arrowhead
# is at a node that does cause the other end. An edge with two arrowheads names a hidden cause.
study: Benchmark
learners: ${scaled.learners}  # files of learner/; the others are compared with the first
networks: ${scaled.networks}  # files of network/, or BIF files
tests: null  # files of test/. A learner whose file has the key `test` runs with each
measures: null  # files of measure/, or built-in columns, to show; a sweep compares the first
sample_sizes: ${scaled.sample_sizes}  # rows to learn from
repeats: ${scaled.repeats}  # independent samples, on which all methods run
# In place of sample_sizes and repeats, for the networks noise-* and for real tables. null keeps those.
noise_sizes: ${oc.select:scaled.noise_sizes,null}
real_sizes: ${oc.select:scaled.real_sizes,null}
real_repeats: ${oc.select:scaled.real_repeats,null}
missing: 0  # the share of cells that are blanked, at random
hidden: 0  # the share of nodes that are hidden, at random; the truth is then a partial ancestral graph

# For the held-out log likelihood.
held_out_rows: 5000  # further rows of a discrete network
smoothing: 0.1  # added to every count

scales:
  quick:
    learners: [posterior, pc]
    networks: [child, random]
    sample_sizes: [100, 500]
    repeats: 2
  paper:
    learners: [posterior, pc, bnlearn-tabu, bnlearn-tabu-bde, bnlearn-hc, bnlearn-pc, pyagrum-miic,
               flop, boss, direct-lingam]
    networks: [alarm, insurance, hailfinder, child, hepar2, win95pts, water, barley, sachs, mildew,
               random, mixed-gaussian, mixed-linear, mixed-curved, mixed-skewed,
               noise-normal, noise-exponential, noise-uniform, noise-t3, noise-lognormal,
               noise-growing, tunnel, sachs-cells]
    sample_sizes: [100, 500, 5000]
    repeats: 3
    noise_sizes: [300, 3000]
    real_sizes: [200, 1000]
    real_repeats: 10
