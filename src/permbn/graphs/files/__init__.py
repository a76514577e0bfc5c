"""Users' files of graphs and of background knowledge."""
