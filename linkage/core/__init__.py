"""The arrays, records and pairs that every stage works on, and the store between stages."""
