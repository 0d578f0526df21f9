"""Starts Prefect for a command, and runs flows in it."""
