"""Comparing strings: distances, Jaro-Winkler and Soundex."""
