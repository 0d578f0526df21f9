"""Assay's records. They import nothing else of ours."""
