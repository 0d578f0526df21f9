"""Assay answers a question from papers and the web, and tries to disprove each finding before it shows it."""
