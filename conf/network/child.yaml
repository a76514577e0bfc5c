source: child
title: Child
