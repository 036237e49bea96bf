"""Exports: snapshots of a project, the tables made from them, releases and downloads."""
