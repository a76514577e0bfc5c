source: diabetes
title: Diabetes
