"""The tables, figures and claims that the experiments' reports share."""
