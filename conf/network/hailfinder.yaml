source: hailfinder
title: Hailfinder
