_target_: chow_liu.ChowLiu
threshold: 0.01
