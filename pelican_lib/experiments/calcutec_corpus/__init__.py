"""Measure a Calcutec corpus, and score the baselines that need no model."""
