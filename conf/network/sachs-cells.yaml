# Signalling proteins in single cells (Sachs, Perez, Pe'er, Lauffenburger and Nolan, 2005,
# Science 308; the copy named under `origin` is CC0). Put causal/sachs.csv.gz in the folder PERMBN_DATA,
# with the column condition and the raw levels raf, mek, plc, pip2, pip3, erk, akt, pka, pkc, p38, jnk.
title: Sachs's cells
data: causal/sachs.csv.gz
# The 17 arrows of the network `sachs`: a consensus, and less certain than the tunnel's.
truth: >-
  pkc -> pka -> raf -> mek -> erk -> akt; pkc -> raf; pkc -> mek; pkc -> jnk; pkc -> p38;
  pka -> mek; pka -> erk; pka -> akt; pka -> jnk; pka -> p38; plc -> pip3 -> pip2; plc -> pip2
where: {condition: [cd3cd28, icam2]}  # the two without an intervention
origin: real/sachs in the repository cmu-phil/example-causal-datasets
