_target_: PgmpyHillClimbing
score: bic-d
