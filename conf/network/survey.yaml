source: survey
title: Survey
