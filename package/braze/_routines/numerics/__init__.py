"""Elementwise mathematics, differences and statistics."""

__all__: list[str] = []
