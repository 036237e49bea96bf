"""What people decided, and the statuses that follow from it."""
