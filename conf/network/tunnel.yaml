# The Causal Chambers light tunnel (Gamella, Peters and Bühlmann, 2025; CC BY 4.0).
title: Light tunnel
data: causal/tunnel.csv.gz
truth: causal/tunnel-truth.csv
where: {condition: [reference]}
rows: 5000  # the later ones are kept apart, for choosing a learner's constants
origin: the data set lt_interventions_standard_v1 of the Causal Chambers
