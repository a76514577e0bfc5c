# 16x16 pixels. Of each digit's 1,100 images, the first 800 train and the last 300 test.
title: USPS
digits: usps
manual: usps
