"""A manager's steps from an upload to an adopted run."""
