_target_: BnlearnGreedy
algorithm: hc
score: null  # bnlearn's choice: bic, bic-cg with numbers, pnal with missing cells
