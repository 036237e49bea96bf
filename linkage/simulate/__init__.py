"""Invented census, survey and truth files."""

from linkage.simulate.files import simulate

__all__ = ["simulate"]
