"""The rules of the gate. They are pure, so anyone can compute a verdict again from its record."""

RULES_VERSION = 1
