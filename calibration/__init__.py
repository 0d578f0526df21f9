"""Measures whether confidence deserves belief."""
