"""A run in progress: its trace, what it has recorded, and its leases."""
