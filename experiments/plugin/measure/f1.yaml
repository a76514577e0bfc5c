_target_: f_score.f_score
beta: 1.0
