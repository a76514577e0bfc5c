_target_: permbn.FisherZ
