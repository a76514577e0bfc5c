# The light tunnel under six experiments, each of which sets one colour. tunnel.yaml has the credit and
# the files. causal/tunnel-targets.csv has the columns condition and target, as in `red_mid,red`.
title: Light tunnel, with experiments
data: causal/tunnel.csv.gz
truth: causal/tunnel-truth.csv
where: {condition: [red_mid, red_strong, green_mid, green_strong, blue_mid, blue_strong]}
condition: condition
targets: causal/tunnel-targets.csv
origin: the data set lt_interventions_standard_v1 of the Causal Chambers
