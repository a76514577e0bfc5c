# pyAgrum's MIIC, which works from mutual information.
_target_: PyagrumMIIC
