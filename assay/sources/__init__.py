"""Places outside the library that a run can search."""
