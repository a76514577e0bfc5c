# 8x8 pixels, shipped with scikit-learn. The first 1,200 images train and the last 597 test.
title: scikit-learn digits
digits: digits
manual: usps
