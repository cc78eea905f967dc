"""Audio ops."""

__all__: list[str] = []
