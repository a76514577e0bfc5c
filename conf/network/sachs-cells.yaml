# Signalling proteins in single cells (Sachs, Perez, Pe'er, Lauffenburger and Nolan, 2005).
title: Sachs's cells
data: causal/sachs.csv.gz
# The 17 arrows of the network `sachs`.
truth: >-
  pkc -> pka -> raf -> mek -> erk -> akt; pkc -> raf; pkc -> mek; pkc -> jnk; pkc -> p38;
  pka -> mek; pka -> erk; pka -> akt; pka -> jnk; pka -> p38; plc -> pip3 -> pip2; plc -> pip2
where: {condition: [cd3cd28, icam2]}  # the two without an intervention
origin: real/sachs in the repository cmu-phil/example-causal-datasets
