"""Reads a draft, and checks what it attributes to the works that it cites."""
