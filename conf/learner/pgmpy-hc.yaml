_target_: permbn.learners.peers.pgmpy.PgmpyHillClimbing
score: bic-d
