"""The files that hold a network: our own JSON, and BIF."""
