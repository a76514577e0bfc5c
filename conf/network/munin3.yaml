source: munin3
title: Munin3
