_target_: PyagrumMIIC
