# The file's name is the test's label. The other keys go to the class.
_target_: cressie_read.CressieRead
power: 0.6667
