source: andes
title: Andes
