_target_: noisy_chain.noisy_chain
title: Noisy chain
length: 8
flips: 0.2
