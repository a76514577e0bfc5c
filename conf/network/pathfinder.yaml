source: pathfinder
title: Pathfinder
