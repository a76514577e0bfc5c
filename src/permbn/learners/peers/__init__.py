"""Other libraries' searches as learners, to compare ours with. Each library is optional."""
