"""Products and contractions."""

__all__: list[str] = []
