# permbn's test for labels and numbers, of the residuals after regressing on Z.
_target_: permbn.Mixed
