"""Evidence about a linkage: truth files, audit samples and dual-system estimates."""
