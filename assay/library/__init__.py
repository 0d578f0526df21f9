"""The stored sources: reading files, cutting passages, indexing and search."""
