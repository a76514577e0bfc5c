_target_: BOSS
