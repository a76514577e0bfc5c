"""Learning and scoring a network's structure."""
