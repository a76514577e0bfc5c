source: munin2
title: Munin2
