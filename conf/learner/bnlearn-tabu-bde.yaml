_target_: BnlearnGreedy
algorithm: tabu
score: bde
