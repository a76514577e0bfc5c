source: mildew
title: Mildew
