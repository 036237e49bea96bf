"""What the application does. Views, tasks and commands call these."""
