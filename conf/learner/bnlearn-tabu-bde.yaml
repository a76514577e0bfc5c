_target_: permbn.learners.peers.bnlearn.BnlearnGreedy
algorithm: tabu
score: bde
