source: insurance
title: Insurance
