# FLOP, a search over orders of the columns, for linear effects and normal noise.
_target_: FLOP
penalty: 2.0
restarts: 20
