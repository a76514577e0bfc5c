source: barley
title: Barley
