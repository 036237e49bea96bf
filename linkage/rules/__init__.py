"""A user's rules beside the model: always link, never link, or send to a clerk."""
