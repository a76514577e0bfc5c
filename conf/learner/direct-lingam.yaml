# DirectLiNGAM, for linear effects and noise that is not normal.
_target_: DirectLiNGAM
