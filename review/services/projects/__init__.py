"""Projects, their members and their archives."""
