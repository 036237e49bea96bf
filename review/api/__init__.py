"""The HTTP API, through which a script does a manager's job. It calls the pages' services."""
