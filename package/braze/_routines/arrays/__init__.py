"""Making, joining, splitting and indexing arrays."""

__all__: list[str] = []
