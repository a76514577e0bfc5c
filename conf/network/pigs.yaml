source: pigs
title: Pigs
