# @package _global_
scale: paper
scaled: ${scales.paper}
