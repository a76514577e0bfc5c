_target_: permbn.Posterior
score:
  _target_: linear_bic.LinearBIC
  penalty: 1.0
