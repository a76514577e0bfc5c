# The tabu search of R's bnlearn, with the BDe score.
_target_: BnlearnGreedy
algorithm: tabu
score: bde
