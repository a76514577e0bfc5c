source: water
title: Water
