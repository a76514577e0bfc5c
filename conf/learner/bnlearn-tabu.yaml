# The tabu search of R's bnlearn, with the BIC score.
_target_: BnlearnGreedy
algorithm: tabu
score: null  # bnlearn's choice: bic, bic-cg with numbers, pnal with missing cells
