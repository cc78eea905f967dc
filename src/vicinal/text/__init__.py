"""Text ops."""

__all__: list[str] = []
