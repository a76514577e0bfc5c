"""The one study of learners: data x learners x tests x measures."""
