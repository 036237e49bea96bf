"""Cutoffs and error rates."""
