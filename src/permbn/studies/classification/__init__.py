"""Maximum margin classifiers on digit data."""
