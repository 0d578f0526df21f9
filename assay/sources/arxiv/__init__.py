"""arXiv as a source. Nothing is imported here, so that parsing an id stays quick."""
