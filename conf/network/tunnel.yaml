# The Causal Chambers light tunnel (Gamella, Peters and Bühlmann, 2025; CC BY 4.0), doi
# 10.1038/s42256-024-00964-x. The data and the graph come with the authors' package causalchamber.
# Put these files in the folder PERMBN_DATA:
# - causal/tunnel.csv.gz, with the columns condition (`reference` for the rows with no intervention),
#   red, green, blue, current, pol_1, pol_2, angle_1, angle_2, ir_1 to ir_3, vis_1 to vis_3, l_11 to l_32
# - causal/tunnel-truth.csv, with the columns cause and effect: the authors' 39 arrows among those 20
title: Light tunnel
data: causal/tunnel.csv.gz
truth: causal/tunnel-truth.csv
where: {condition: [reference]}
rows: 5000  # the later ones are kept apart, for choosing a learner's constants
origin: the data set lt_interventions_standard_v1 of the Causal Chambers
