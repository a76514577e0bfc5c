source: munin4
title: Munin4
