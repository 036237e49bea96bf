"""The engine's tests of its own assumptions: about the records, the fields and the passes."""
