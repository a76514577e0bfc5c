source: munin1
title: Munin1
