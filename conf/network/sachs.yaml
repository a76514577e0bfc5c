source: sachs
title: Sachs
