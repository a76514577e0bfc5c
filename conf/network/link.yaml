source: link
title: Link
