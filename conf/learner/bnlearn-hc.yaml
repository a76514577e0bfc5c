# The hill climbing of R's bnlearn, with the BIC score.
_target_: BnlearnGreedy
algorithm: hc
score: null  # bnlearn's choice: bic, bic-cg with numbers, pnal with missing cells
