"""Finding the pairs worth comparing."""
