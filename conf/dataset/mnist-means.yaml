# As mnist, but each pixel is the mean of a 2x2 block.
title: MNIST, 2x2 means
digits: mnist-means
manual: mnist
