_target_: permbn.Mixed
