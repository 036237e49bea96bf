"""The linkage methods, which give each pair a weight."""
