"""Measuring a linkage's errors: from truth files, audit samples and the pairs' probabilities."""
