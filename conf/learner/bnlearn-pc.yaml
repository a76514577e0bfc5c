# The PC of R's bnlearn.
_target_: BnlearnPC
test: null  # bnlearn's choice: mi, or mi-cg with numbers
alpha: 0.05
max_depth: null
