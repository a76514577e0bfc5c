"""The posterior learner: edge probabilities, from an average over graphs."""
