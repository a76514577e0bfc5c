"""Drawing the cells that are missing, or that one data set records only coarsely."""
