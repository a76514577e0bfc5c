source: asia
title: Asia
