"""Reads PDFs from the position and font of their text, with no layout model."""
