source: win95pts
title: Win95pts
