"""From weights to links, possible links and non-links."""
