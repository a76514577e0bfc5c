# causal-learn's BOSS, a search over orders, for linear effects and normal noise.
_target_: BOSS
