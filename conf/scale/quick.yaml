# @package _global_
scale: quick
scaled: ${scales.quick}
