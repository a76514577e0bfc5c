# @package _global_
study: toy_study.Toy
sizes: [2, 3]
repeats: ${scaled.repeats}
factor: 1
source: abc
pause: 0
tests: null

scales:
  quick: {repeats: 2}
  paper: {repeats: 5}
