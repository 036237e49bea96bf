"""A project's files, their versions and their records."""
