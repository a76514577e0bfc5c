"""Skeleton errors by sample size: Figure 3."""
