source: earthquake
title: Earthquake
