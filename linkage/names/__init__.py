"""Grading pairs of names by string distance, after Denman and Fortier-Shultz (2019)."""
