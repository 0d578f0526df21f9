"""The engine that calls Claude."""
