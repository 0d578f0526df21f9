"""Engines propose and label. Code, never an engine, writes verdicts, addresses and confidence."""
