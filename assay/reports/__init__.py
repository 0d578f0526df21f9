"""Views of a finished run."""
