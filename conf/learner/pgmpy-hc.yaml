# pgmpy's hill climbing, with the BIC score.
_target_: PgmpyHillClimbing
score: bic-d
