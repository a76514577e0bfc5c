# 14x14 pixels: every other one of every other row. 60,000 images train and 10,000 test.
title: MNIST
digits: mnist
manual: mnist
