"""Making, joining, splitting and indexing arrays."""
