source: munin
title: Munin
