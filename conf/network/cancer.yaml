source: cancer
title: Cancer
