_target_: permbn.learners.peers.pyagrum.PyagrumMIIC
