source: alarm
title: ALARM
