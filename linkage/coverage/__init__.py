"""Estimates of a census's coverage."""
