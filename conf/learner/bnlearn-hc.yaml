_target_: permbn.learners.peers.bnlearn.BnlearnGreedy
algorithm: hc
score: null  # bnlearn's choice: bic, bic-cg with numbers, pnal with missing cells
