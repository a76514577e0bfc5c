source: hepar2
title: Hepar2
